name: Set up gosight
description: Puts a released gosight on the PATH, and keeps its cache between runs. Set up Go first.

inputs:
  version:
    description: The release's tag. By default it is the tag that the action is used at.
  url:
    description: The folder that has the archives and their .sha256 files, in place of that release.

runs:
  using: composite
  steps:
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/packaging/fetch" "${URL:-$GITHUB_SERVER_URL/$REPOSITORY/releases/download/${VERSION:-$REF}}"
      env:
        URL: ${{ inputs.url }}
        VERSION: ${{ inputs.version }}
        REPOSITORY: ${{ github.action_repository }}
        REF: ${{ github.action_ref }}
    - uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/gosight-cache
        key: gosight-${{ runner.os }}-${{ runner.arch }}-${{ github.job }}-${{ github.sha }}
        restore-keys: gosight-${{ runner.os }}-${{ runner.arch }}-
