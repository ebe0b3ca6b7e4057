# For .gitlab-ci.yml, with preview.yaml beside it. Set APPENV_URL, and APPENV_TOKEN as a masked variable.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
variables:
  PREVIEW: shop-mr-$CI_MERGE_REQUEST_IID
default:
  image: golang:1.26
  before_script:
    - go install github.com/acme/function-appenv/cmd/appenv@latest
    - apt-get update && apt-get install -y postgresql-client

test:
  resource_group: $PREVIEW
  environment: {name: preview/$CI_MERGE_REQUEST_IID, on_stop: remove}
  artifacts: {expose_as: plan, paths: [plan.md], when: always}
  script:
    - appenv apply preview.yaml --name "$PREVIEW" --keep-for 3d --yes --wait --timeout 30m -o markdown > plan.md
    - appenv run "$PREVIEW" -- psql --command "select 'the tests have a database'"

# GitLab runs this when the merge request is merged or closed.
remove:
  resource_group: $PREVIEW
  environment: {name: preview/$CI_MERGE_REQUEST_IID, action: stop}
  variables: {GIT_STRATEGY: none}
  when: manual
  script:
    - appenv delete "$PREVIEW" --ignore-not-found --yes
