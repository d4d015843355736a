"""From scores to tables and the report."""


rule table:
    """Fills in a table, with its intervals and verdicts."""
    input: job_inputs
    output: touch("results/store/markers/table/{job}")
    log: "results/logs/table/{job}.log"
    params: **JOB
    priority: job_priority
    resources: **machine.resources("table")
    localrule: True
    conda: "../environment.yaml"
    message: "{rule} {params.label}"
    shell: RUN


rule pictures:
    """Draws some scenes as the reference models segment them."""
    input: job_inputs
    output: touch("results/store/markers/pictures/{job}")
    log: "results/logs/pictures/{job}.log"
    params: **JOB
    priority: job_priority
    threads: machine.threads("pictures")
    resources: **machine.resources("pictures")
    conda: "../environment.yaml"
    message: "{rule} {params.label}"
    shell: RUN


rule report:
    """Writes the HTML report."""
    input: job_inputs
    output: touch("results/store/markers/report/{job}")
    log: "results/logs/report/{job}.log"
    params: **JOB
    priority: job_priority
    resources: **machine.resources("report")
    localrule: True
    conda: "../environment.yaml"
    message: "{rule} {params.label}"
    shell: RUN
