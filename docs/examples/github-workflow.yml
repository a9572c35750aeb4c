name: sandcert
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  certify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: ./ # in your repository: OWNER/sandcert@COMMIT
        with:
          sandbox: docker:busybox:1.37
          comment: true
          sign-key: ${{ secrets.SANDCERT_SIGN_KEY }}
