from ._dataset import (
    AnnotationFile as AnnotationFile,
    annotated as annotated,
    read_dataset as read_dataset,
)
from ._formats.image import as_image as as_image, read_image as read_image
from ._gene_sets import read_gmt as read_gmt
from ._id_lists import read_id_lists as read_id_lists
from ._inspect import (
    file_facts as file_facts,
    file_summary as file_summary,
    first_cells as first_cells,
)
from ._network import read_network as read_network
from ._read import (
    read as read,
    read_annotations as read_annotations,
    read_edges as read_edges,
    read_sequences as read_sequences,
    read_texts as read_texts,
)
from ._reader import Request as Request
from ._stack import aligned as aligned, stacked as stacked
