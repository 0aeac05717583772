"""Formats that users bring but that are not read, each with its remedy."""

from unshuffle.io._format import unread

_COUNT_READS = "Count the reads of each gene first, as with featureCounts or Salmon"
_QUANTIFY = "Quantify the spectra first, as with MaxQuant, DIA-NN or MZmine, and give that table"
_XML = rb"(?s)(\xef\xbb\xbf)?<\?xml.*"

UNREAD = [
    unread(
        "an FCS file of raw cytometry events",
        rb"FCS[1-3]\.\d {4}",
        "Compensate, gate and transform them first, as in FlowJo or flowCore, and export a CSV",
    ),
    unread(
        "an Illumina IDAT file, with the raw signals of one array",
        rb"IDAT[\x01-\x03]\0\0\0",
        "Make a matrix of all the arrays first, as with minfi, sesame or limma's read.idat",
    ),
    unread(
        "an Affymetrix CEL file, with the raw signals of one array",
        rb"(?s)\[CEL\]\s|@\0\0\0\x04\0\0\0|;\x01\0\0\0.\0\0..\0\0\0.affymetrix",
        "Make a matrix of all the arrays first, as with oligo's rma",
    ),
    unread("an mzML file of spectra", _XML + rb"<(indexed)?mzML", _QUANTIFY),
    unread("an mzXML file of spectra", _XML + rb"<mzXML", _QUANTIFY),
    unread("an MGF file of spectra", rb"(?s)(.*\n)?BEGIN IONS\r?\n", _QUANTIFY),
    unread("a Thermo RAW file of spectra", rb"\x01\xa1F\0i\0n\0n\0i\0g\0a\0n\0", _QUANTIFY),
    unread("a BAM file of aligned reads", rb"BAM\x01", _COUNT_READS),
    unread("a CRAM file of aligned reads", rb"CRAM[\x01-\x04]", _COUNT_READS),
    unread("a SAM file of aligned reads", rb"@(HD\tVN|SQ\tSN):", _COUNT_READS),
    unread(
        "a FASTQ file of reads",
        rb"@[^\n]+\n[A-Za-z.]+\r?\n\+|@[^\n]+\n[ACGTUN]{200,}\r?\n?\Z",
        f"{_COUNT_READS}. To group the sequences themselves, convert them to FASTA",
    ),
    unread(
        "a bigWig or bigBed track",
        rb"\x26\xfc\x8f\x88|\xeb\xf2\x89\x87",
        "Make a table of regions by samples first, as with deepTools' multiBigwigSummary",
    ),
    unread("a GEO family file", rb"\^DATABASE = GeoMiame", "Download the series matrix instead"),
    unread(
        "a MATLAB file of version 7.3",
        rb"MATLAB 7\.3 MAT",
        "Save the matrix with save('data.mat', 'X', '-v7'), or with writematrix",
    ),
    unread(
        "an R file that was saved as text or without XDR",
        rb"RD[AB][23]\r?\n|A\r?\n[23]\r?\n\d{6}\r?\n\d{6}\r?\n|B\n[\x02\x03]\0\0\0",
        "Load it in R, and save it with saveRDS(x, 'data.rds')",
    ),
    unread("an R file from qs", rb"\x0b\x0e\x0a[\x0c\xc1\xcd]", "Save it with saveRDS instead"),
    unread("a Feather file of version 1", rb"FEA1\0", "Save it as Parquet"),
    unread("a Python pickle, which is unsafe to open", rb"\x80[\x02-\x05]", "Save it as Parquet"),
    unread("an SQLite database", rb"SQLite format 3\0", "Export the table as CSV"),
    unread("a NetCDF file", rb"CDF[\x01\x02\x05]", "Export the matrix as CSV"),
    unread("a PDF document", rb"%PDF-\d", "Give the table itself, as a workbook or as CSV"),
    unread("a 7-Zip or RAR archive", rb"7z\xbc\xaf|Rar!\x1a", "Unpack it first"),
    unread("a tar archive", rb"(?s).{257}ustar[\0 ][0 ]", "Unpack it first"),
    unread(
        "one image",
        rb"\x89PNG|\xff\xd8\xff|II\*\0|MM\0\*",
        "{segment} takes it; the other commands take a folder of them",
    ),
]
