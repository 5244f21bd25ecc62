name: memfiles
description: Check the repo's memory against its code, and write the memory diff to the job summary.
branding:
  icon: book-open
  color: blue

inputs:
  base:
    description: The branch or commit to compare with. By default it follows from the event.
    default: ""
  strict:
    description: Fail on warnings too, if "true".
    default: "false"
  packs:
    description: Fetch the packs that the config pins, if "true", so that their notes are compared and their guards hold.
    default: "false"

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        # The job's later steps keep the Python that they had.
        update-environment: false

    - id: install
      name: Install memfiles
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"

    - name: Check memory
      shell: bash
      env:
        MEMFILES: ${{ steps.install.outputs.command }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_PACKS: ${{ inputs.packs }}
        # Not pull_request.base.sha, which can be older than the merge that is checked out.
        TARGET_BRANCH: ${{ github.event.pull_request.base.ref }}
        QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
        PUSH_BEFORE: ${{ github.event.before }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: bash "$GITHUB_ACTION_PATH/action/review.sh"
