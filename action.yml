name: wheelabi
description: Check, without running it, that the native code in Python wheels will load
branding:
  icon: package
  color: blue

inputs:
  paths:
    description: Wheels, folders, globs or environments, one per line
    default: dist
  args:
    description: Further arguments for `wheelabi check`, separated by white space, without quotes
    default: --upload
  requirement:
    description: >-
      What pip installs: the path of a wheel of wheelabi, or a URL that pins one.
      Do not give the bare name, as the project is on no package index.
      By default the action builds its own checkout, which needs Rust.
    default: ""

runs:
  using: composite
  steps:
    - name: Install wheelabi and check
      shell: bash
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_REQUIREMENT: ${{ inputs.requirement }}
      run: bash "$GITHUB_ACTION_PATH/.github/action.sh"
