site_name: mfrl_planner
site_description: Energy-aware trajectory planning for multirotors
strict: true
use_directory_urls: false # so that the pages open from a folder, with no server
exclude_docs: |
  *.py
  __pycache__/
hooks: [docs/site_hooks.py]
watch: [README.md, CHANGELOG.md, mfrl_planner]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # web fonts would need a network
  features: [navigation.sections, navigation.footer, content.code.copy]

markdown_extensions:
  - sane_lists
  - tables
  - toc:
      permalink: true
      toc_depth: 3
      # The same anchors as GitHub makes.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }
  - pymdownx.highlight
  - pymdownx.superfences:
      custom_fences:
        - name: mermaid
          class: mermaid
          format: !!python/name:pymdownx.superfences.fence_code_format

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., training]
          options:
            docstring_style: google
            docstring_options:
              returns_multiple_items: false
              returns_named_value: false
              warn_missing_types: false
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_attribute_values: false
            show_if_no_docstring: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

nav:
  - Home: index.md
  - Tutorials:
      - Python: tutorial_python.md
      - Command line: tutorial_command_line.md
      - ROS 2: tutorial_ros.md
  - Planning:
      - Missions: missions.md
      - Heights above ground: heights_above_ground.md
      - Planning from Python: planning.md
      - Terrain and obstacles: environment.md
      - Wind and air: wind_and_air.md
      - Mission mode: mission_mode.md
      - Command line: command_line.md
      - Report: report.md
      - Exports: exports.md
  - Your aircraft:
      - Vehicles: vehicles.md
      - Autopilots: autopilots.md
      - Logs: logs.md
      - Fitting: fitting.md
      - Battery: battery.md
  - ROS 2:
      - The planner node: ros.md
      - Flying: flying.md
      - Goals: goals.md
      - Obstacles on board: obstacles_onboard.md
      - Executor states: executor_states.md
      - Autopilot bridges: autopilot_bridges.md
      - Deployment: deployment.md
  - Simulation and training:
      - Simulation: simulation.md
      - Real firmware: firmware.md
      - Racing: racing.md
      - Training: training.md
  - Method and results:
      - Method: method.md
      - Benchmarks: benchmarks.md
      - The paper's results: paper.md
  - API reference:
      - Planning: api_planning.md
      - Vehicles and logs: api_vehicles.md
      - Simulation: api_simulation.md
  - Development:
      - Architecture: architecture.md
      - Contributing: contributing.md
      - Adding a limit: adding_a_limit.md
      - Changelog: changelog.md
