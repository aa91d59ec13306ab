# Fails a pull request that would break a Glue job's budget, and shows what it does to the monthly bill.
# Copy it to .github/workflows/. It expects scenarios in glue/, Terraform in infra/, and two repository
# variables: GLUESIM_URL, where you keep gluesim's tarball, and PLAN_ROLE, a role that can run a plan.
name: Glue budgets
on: pull_request

permissions:
  contents: read
  id-token: write

jobs:
  check:
    runs-on: ubuntu-latest
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.PLAN_ROLE }}
          aws-region: us-east-1

      - name: Install gluesim
        env:
          GLUESIM_URL: ${{ vars.GLUESIM_URL }}
        run: |
          mkdir "$RUNNER_TEMP/gluesim"
          curl --fail --silent --show-error --location "$GLUESIM_URL" |
            tar --extract --gzip --strip-components 1 --directory "$RUNNER_TEMP/gluesim"
          echo "$RUNNER_TEMP/gluesim/bin" >> "$GITHUB_PATH"

      # A plan can hold secrets, so it stays on the runner.
      - name: Plan
        working-directory: infra
        run: |
          terraform init -input=false
          terraform plan -input=false -lock=false -out "$RUNNER_TEMP/plan.bin"
          terraform show -json "$RUNNER_TEMP/plan.bin" > "$RUNNER_TEMP/plan.json"

      - name: Check
        run: |
          gluesim check glue/ --plan "$RUNNER_TEMP/plan.json" --format markdown |
            tee --append "$GITHUB_STEP_SUMMARY"
