"""From models to scores and timings."""


rule predict:
    """Predicts the instances of the scored scenes."""
    input: job_inputs
    output: touch("results/store/markers/predict/{job}")
    log: "results/logs/predict/{job}.log"
    params: **JOB
    priority: job_priority
    threads: machine.threads("predict")
    resources: **machine.resources("predict")
    conda: "../environment.yaml"
    message: "{rule} {params.label}"
    shell: RUN


rule dbscan:
    """Splits each predicted mask into its connected parts."""
    input: job_inputs
    output: touch("results/store/markers/dbscan/{job}")
    log: "results/logs/dbscan/{job}.log"
    params: **JOB
    priority: job_priority
    resources: **machine.resources("dbscan")
    conda: "../environment.yaml"
    message: "{rule} {params.label}"
    shell: RUN


rule import_predictions:
    """Reads predictions from another codebase, in the benchmark's format."""
    input: job_inputs
    output: touch("results/store/markers/import_predictions/{job}")
    log: "results/logs/import_predictions/{job}.log"
    params: **JOB
    priority: job_priority
    resources: **machine.resources("import_predictions")
    conda: "../environment.yaml"
    message: "{rule} {params.label}"
    shell: RUN


rule score:
    """Compares the predictions with the labels."""
    input: job_inputs
    output: touch("results/store/markers/score/{job}")
    log: "results/logs/score/{job}.log"
    params: **JOB
    priority: job_priority
    resources: **machine.resources("score")
    conda: "../environment.yaml"
    message: "{rule} {params.label}"
    shell: RUN


rule submit:
    """Writes the zip for ScanNet's benchmark."""
    input: job_inputs
    output: touch("results/store/markers/submit/{job}")
    log: "results/logs/submit/{job}.log"
    params: **JOB
    priority: job_priority
    resources: **machine.resources("submit")
    conda: "../environment.yaml"
    message: "{rule} {params.label}"
    shell: RUN


rule timing:
    """Times a model's parts, while nothing else runs."""
    input: job_inputs
    output: touch("results/store/markers/timing/{job}")
    log: "results/logs/timing/{job}.log"
    params: **JOB
    priority: job_priority
    threads: machine.threads("timing")
    resources: **machine.resources("timing")
    conda: "../environment.yaml"
    message: "{rule} {params.label}"
    shell: RUN


rule layer_cost:
    """Measures one decoder layer, while nothing else runs."""
    input: job_inputs
    output: touch("results/store/markers/layer_cost/{job}")
    log: "results/logs/layer_cost/{job}.log"
    params: **JOB
    priority: job_priority
    threads: machine.threads("layer_cost")
    resources: **machine.resources("layer_cost")
    conda: "../environment.yaml"
    message: "{rule} {params.label}"
    shell: RUN
