# Build with: mkdocs build --strict -f docs/mkdocs.yml
site_name: bayes_wear
docs_dir: manual
site_dir: ../site
theme: readthedocs
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [..]
          options:
            docstring_style: numpy
            show_root_heading: true
            show_source: false
            heading_level: 3
nav:
  - Tutorial: index.md
  - How to:
      - data.md
      - reading.md
      - real-labels.md
      - decisions.md
      - workflow.md
      - terms.md
      - plots.md
      - report.md
      - files.md
      - estimators.md
      - evaluate.md
      - online.md
  - model.md
  - Measurements:
      - accuracy.md
      - paper.md
      - speed.md
  - api.md
  - internals.md
