"""From raw scans to prepared scenes. A job takes one shard, of up to 100 scans."""


rule generate:
    """Writes demo rooms in a dataset's raw format."""
    input: job_inputs
    output: touch("results/store/markers/generate/{job}")
    log: "results/logs/generate/{job}.log"
    params: **JOB
    priority: job_priority
    resources: **machine.resources("generate")
    conda: "../environment.yaml"
    message: "{rule} {params.label}"
    shell: RUN


rule download:
    """Downloads ScanNet's files, or S3DIS's archive."""
    input: job_inputs
    output: touch("results/store/markers/download/{job}")
    log: "results/logs/download/{job}.log"
    params: **JOB
    priority: job_priority
    resources: downloads=1
    localrule: True
    conda: "../environment.yaml"
    message: "{rule} {params.label}"
    shell: RUN


rule unpack:
    """Takes raw files out of an archive."""
    input: job_inputs
    output: touch("results/store/markers/unpack/{job}")
    log: "results/logs/unpack/{job}.log"
    params: **JOB
    priority: job_priority
    resources: **machine.resources("unpack")
    conda: "../environment.yaml"
    message: "{rule} {params.label}"
    shell: RUN


rule prepare:
    """Reads raw scans, finds their superpoints, and writes them as Parquet."""
    input: job_inputs
    output: touch("results/store/markers/prepare/{job}")
    log: "results/logs/prepare/{job}.log"
    params: **JOB
    priority: job_priority
    resources: **machine.resources("prepare")
    conda: "../environment.yaml"
    message: "{rule} {params.label}"
    shell: RUN


rule ceiling:
    """Measures the best score that the superpoints allow."""
    input: job_inputs
    output: touch("results/store/markers/ceiling/{job}")
    log: "results/logs/ceiling/{job}.log"
    params: **JOB
    priority: job_priority
    resources: **machine.resources("ceiling")
    conda: "../environment.yaml"
    message: "{rule} {params.label}"
    shell: RUN


rule check:
    """Checks that a dataset has objects to learn, and that no scored scan is trained on."""
    input: job_inputs
    output: touch("results/store/markers/check/{job}")
    log: "results/logs/check/{job}.log"
    params: **JOB
    priority: job_priority
    resources: **machine.resources("check")
    conda: "../environment.yaml"
    message: "{rule} {params.label}"
    shell: RUN


rule unseen:
    """Checks that a model from outside was trained on none of the scored scans."""
    input: job_inputs
    output: touch("results/store/markers/unseen/{job}")
    log: "results/logs/unseen/{job}.log"
    params: **JOB
    priority: job_priority
    resources: **machine.resources("unseen")
    conda: "../environment.yaml"
    message: "{rule} {params.label}"
    shell: RUN
