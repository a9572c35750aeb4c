# Three jobs share one run, and a fourth gives the verdict.
# Set SANDCERT_SOURCE to git+URL@COMMIT of sandcert, and E2B_API_KEY as a masked variable.
default:
  image: python:3.12
  before_script:
    - pip install "sandcert[e2b] @ $SANDCERT_SOURCE"

sandcert-part:
  parallel: 3
  script:
    - sandcert run --sandbox e2b --max-sandboxes 6 --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --out "parts/$CI_NODE_INDEX"
  allow_failure:
    exit_codes: [1, 3] # the merged report decides
  artifacts:
    when: always
    paths: [parts/]

sandcert:
  needs: [sandcert-part]
  when: always
  script:
    - sandcert merge parts/* --out sandcert-report
  artifacts:
    when: always
    expose_as: sandcert report
    paths: [sandcert-report/]
    reports:
      junit: sandcert-report/junit.xml
