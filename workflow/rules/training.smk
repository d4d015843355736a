"""From prepared scenes to models."""


rule trial:
    """Tries a training briefly, for its failures, time and memory."""
    input: job_inputs
    output: touch("results/store/markers/trial/{job}")
    log: "results/logs/trial/{job}.log"
    params: **JOB
    priority: job_priority
    threads: machine.threads("trial")
    resources: **machine.resources("trial")
    conda: "../environment.yaml"
    message: "{rule} {params.label}"
    shell: RUN


rule costs:
    """Sums up the trials."""
    input: job_inputs
    output: touch("results/store/markers/costs/{job}")
    log: "results/logs/costs/{job}.log"
    params: **JOB
    priority: job_priority
    resources: **machine.resources("costs")
    localrule: True
    conda: "../environment.yaml"
    message: "{rule} {params.label}"
    shell: RUN


rule convert:
    """Imports SSTNet's backbone."""
    input: job_inputs
    output: touch("results/store/markers/convert/{job}")
    log: "results/logs/convert/{job}.log"
    params: **JOB
    priority: job_priority
    resources: **machine.resources("convert")
    conda: "../environment.yaml"
    message: "{rule} {params.label}"
    shell: RUN


rule import_model:
    """Imports a finished model. One that is named is downloaded first."""
    input: job_inputs
    output: touch("results/store/markers/import_model/{job}")
    log: "results/logs/import_model/{job}.log"
    params: **JOB
    priority: job_priority
    resources: **machine.resources("import_model")
    localrule: True
    conda: "../environment.yaml"
    message: "{rule} {params.label}"
    shell: RUN


rule pretrain:
    """Pretrains a backbone that many trainings share."""
    input: job_inputs
    output: touch("results/store/markers/pretrain/{job}")
    log: "results/logs/pretrain/{job}.log"
    params: **JOB
    priority: job_priority
    threads: machine.threads("pretrain")
    resources: **machine.resources("pretrain")
    conda: "../environment.yaml"
    message: "{rule} {params.label}"
    shell: RUN


rule encode:
    """Stores a frozen backbone's features, so that a row trains only its decoder."""
    input: job_inputs
    output: touch("results/store/markers/encode/{job}")
    log: "results/logs/encode/{job}.log"
    params: **JOB
    priority: job_priority
    threads: machine.threads("encode")
    resources: **machine.resources("encode")
    conda: "../environment.yaml"
    message: "{rule} {params.label}"
    shell: RUN


rule train:
    """Trains one row's model with one seed. It resumes from its saved state."""
    input: job_inputs
    output: touch("results/store/markers/train/{job}")
    log: "results/logs/train/{job}.log"
    params: **JOB
    priority: job_priority
    threads: lambda wildcards: machine.threads("train", is_alone(wildcards))
    resources: **training_resources()
    conda: "../environment.yaml"
    message: "{rule} {params.label}"
    shell: RUN
