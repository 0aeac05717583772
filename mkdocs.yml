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
      - The app: app.md
      - Reading the report: report.md
  - Find groups:
      - Bulk cohorts: bulk.md
      - Single cells: single-cells.md
      - Proteomics: proteomics.md
      - Genotypes: genotypes.md
      - Plain tables and other data: tables.md
      - Several layers: layers.md
  - Go further:
      - Annotations, batch correction and survival: annotations.md
      - Gene programmes: programmes.md
      - New samples and validation: prediction.md
      - Figures: figures.md
      - Python: python.md
      - Long runs: scaling.md
  - Check it:
      - Method: method.md
      - Benchmarks: benchmarks.md
  - Look up:
      - Commands: commands.md
      - Input and normalisation: input.md
      - Result folder: results.md
      - Limits: limits.md
      - Other methods: choosing.md
      - API: api.md
      - Estimators: estimators.md
      - Contributing: contributing.md
