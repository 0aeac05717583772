site_name: unshuffle
site_description: Find the groups in a data matrix, and say whether they are real.
strict: true
use_directory_urls: false  # so that the site can be read from disk
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
hooks: [docs/_pages.py]
exclude_docs: |
  *.py
  __pycache__/
validation:
  omitted_files: warn
  anchors: warn
markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: {warnings: false}
            docstring_section_style: list
            extensions: [docs/_composed.py, docs/_choices.py]
            heading_level: 3
            members: false
            show_root_heading: true
            show_source: false
            show_bases: false
            show_labels: false
nav:
  - Home: index.md
  - Start:
      - Tutorial: tutorial.md
      - Reading the report: reading.md
      - Choosing a method: choosing.md
  - Use:
      - Commands: usage.md
      - Python: python.md
      - Input formats: input.md
      - Genotypes: genotypes.md
      - Kinds of data: data-types.md
      - Annotations: annotations.md
      - Gene sets and symbols: enrichment.md
      - Programmes: programmes.md
      - Several layers: layers.md
      - New samples and cohorts: prediction.md
      - Figures and tables for a paper: figures.md
      - Comparing methods: compare.md
      - The result folder: results.md
      - Large matrices: large.md
      - Resuming, Dask and GPUs: scaling.md
      - Limits: limits.md
  - Methods:
      - How discover works: method.md
      - NMF: nmf.md
      - Spectral: spectral.md
      - Subspace: subspace.md
      - Centroids and trees: centroids.md
      - Additive: additive.md
      - Binary data: binary.md
      - Sequences and texts: sequences-and-texts.md
  - Reference:
      - Benchmarks: benchmarks.md
      - API: api.md
      - Estimators: estimators.md
      - Contributing: contributing.md
