# Writes the files in this folder. The tests read them without R.
# Those of the two classes of Seurat's assays need SeuratObject 4 and 5, so it takes two runs.
library(Matrix)
library(SeuratObject)

counts <- matrix(c(0:9, 70000L, 11L), 4, dimnames = list(paste0("ENSG", 1:4), c("a", "b", "é")))
sparse <- as(counts * 1, "CsparseMatrix")
sheet <- data.frame(
    sex = factor(c("M", NA, "F")), age = c(50L, NA, 70L), ill = c(TRUE, FALSE, NA),
    day = as.Date("2020-02-28") + 0:2, row.names = colnames(counts)
)
seurat <- CreateSeuratObject(sparse, meta.data = sheet)

if (packageVersion("SeuratObject") >= "5") {
    LayerData(seurat, "scale.data") <- counts[c(2, 4), ] / 2
    saveRDS(seurat, "seurat5.rds", compress = "xz")
    saveRDS(counts, "zstd.rds", compress = "zstd")
    quit()
}
saveRDS(seurat, "seurat4.rds", compress = "xz")

for (how in c("gzip", "bzip2", "xz")) saveRDS(counts, paste0(how, ".rds"), compress = how)
saveRDS(counts, "version2.rds", compress = FALSE, version = 2)
saveRDS(counts, "ascii.rds", ascii = TRUE)
saveRDS(sparse, "dgC.rds")
saveRDS(as(sparse, "RsparseMatrix"), "dgR.rds")
saveRDS(as(sparse, "TsparseMatrix"), "dgT.rds")
saveRDS(as.data.frame(counts), "frame.rds")
saveRDS(tibble::as_tibble(counts, rownames = "gene"), "tibble.rds")
table <- data.table::data.table(gene = rownames(counts), counts)
table$a <- bit64::as.integer64(table$a)
saveRDS(table, "data_table.rds")
saveRDS(data.frame(sample = colnames(counts), t(counts), row.names = 3:1), "sorted.rds")
saveRDS(sheet, "sheet.rds")
saveRDS(dist(counts), "dist.rds")
odd <- data.frame(
    sample = c("a", iconv("é", "UTF-8", "latin1"), "c"), falling = 3:1, whole = c(1L, NA, 3L),
    real = c(0.5, 1.5, NA), deferred = as.character(7:9)
)
odd$scaled <- scale(1:3)
saveRDS(odd, "odd_columns.rds")

compiled <- compiler::cmpfun(function(x) for (i in 1:3) x <- x + i)
from_base <- identity
bytes <- as.raw(1:5)
loop <- new.env()
loop$self <- loop
save(compiled, from_base, bytes, loop, counts, sheet, file = "workspace.RData")
halves <- counts / 2
study <- list(counts = counts, sheet = data.frame(id = rownames(sheet), sheet, row.names = NULL)[3:1, ])
save(halves, study, file = "several.RData")

library(SingleCellExperiment)
stale <- `dimnames<-`(counts, list(NULL, c("x", "y", "z")))
experiment <- SummarizedExperiment(list(halves = stale / 2, counts = stale))
dimnames(experiment) <- dimnames(counts)
colData(experiment) <- DataFrame(sheet)
saveRDS(experiment, "summarized.rds")
cells <- SingleCellExperiment(list(counts = sparse), colData = sheet, reducedDims = list(PCA = diag(3)))
saveRDS(cells, "single_cell.rds", compress = "xz")
delayed <- SummarizedExperiment(list(counts = DelayedArray::DelayedArray(counts) + 1), colData = sheet)
save(delayed, file = "delayed.RData")
saveRDS(edgeR::DGEList(counts, samples = sheet), "dge_list.rds")
saveRDS(Biobase::ExpressionSet(counts, Biobase::AnnotatedDataFrame(sheet)), "expression_set.rds")

# The slots that phyloseq's classes have.
otu_table <- setClass("otu_table", contains = "matrix", slots = c(taxa_are_rows = "logical"))
sample_data <- setClass("sample_data", contains = "data.frame")
phyloseq <- setClass("phyloseq", slots = c(otu_table = "ANY", sam_data = "ANY"))
taxa <- otu_table(t(counts), taxa_are_rows = FALSE)
saveRDS(phyloseq(otu_table = taxa, sam_data = sample_data(sheet)), "phyloseq.rds")

# The slots that adegenet's classes have, and a data frame as pegas or hierfstat makes it.
genind <- setClass("genind", slots = c(tab = "matrix", loc.fac = "ANY", pop = "ANY", other = "list"))
saveRDS(genind(tab = t(counts), pop = factor(c(1, 1, 2)), other = list(xy = diag(3))), "genind.rds")
genlight <- setClass("genlight", slots = c(gen = "list", n.loc = "integer", other = "list"))
saveRDS(genlight(n.loc = 4L, other = list(xy = diag(3))), "genlight.rds")
loci <- data.frame(
    population = c("N", "N", "S"), L1 = c(152152, 152156, NA), L2 = c(98102, 98098, 102102),
    L3 = c(201203, 203203, 201201), row.names = colnames(counts)
)
saveRDS(loci, "loci.rds")
