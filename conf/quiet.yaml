# Hydra leaves no folder or log of its own behind.
defaults:
  - override /hydra/job_logging: none
  - override /hydra/hydra_logging: none

hydra:
  output_subdir: null
  run:
    dir: .
  job:
    chdir: false
  help:
    template: |-
      usage: komawari ${hydra.job.config_name} [-m] [--config-dir DIR] [OPTION=VALUE ...]

      Any option below can be set, and those that show ??? must be. With -m, OPTION=A,B runs each value in turn.

      Presets:
      $APP_CONFIG_GROUPS
      Options:
      $CONFIG
