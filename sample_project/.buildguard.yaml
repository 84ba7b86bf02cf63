version: 1
contracts:
  # Broken on purpose: kernels/dispatch.c includes a header of the runtime.
  - target: kernels
    only_from: [kernels, common]
  - edit: common/status.c
    may_compile: [common]
    may_link: [kernels, runtime, demo]
    max_compiles: 1
