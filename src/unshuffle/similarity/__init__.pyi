from ._coordinates import principal_coordinates as principal_coordinates
from ._index import NeighbourIndex as NeighbourIndex, neighbour_index as neighbour_index
from ._neighbours import (
    Neighbours as Neighbours,
    nearest_among as nearest_among,
    nearest_neighbours as nearest_neighbours,
)
from ._profile import consensus_sequence as consensus_sequence, sequence_profile as sequence_profile
from ._sequences import (
    default_measure as default_measure,
    sequence_similarity as sequence_similarity,
)
from ._spatial import spatial_graph as spatial_graph
from ._transforms import (
    check_threshold as check_threshold,
    gaussian_kernel as gaussian_kernel,
    lapin as lapin,
    threshold_shift as threshold_shift,
    without_diagonal as without_diagonal,
)
from ._warping import warping_distances as warping_distances
