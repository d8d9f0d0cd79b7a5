# Snakemake applies this profile to every run of this workflow, also beside --profile.

# The default scheduler solves an integer program each time that a job ends.
scheduler: greedy
# One job's failure does not stop the others.
keep-going: true
# Digests in the paths decide what is out of date, so nothing depends on .snakemake/.
rerun-triggers: [mtime]
max-checksum-file-size: 0
# The workflow takes a lock that ends with the process, so after a kill the same command goes on.
nolock: true
rerun-incomplete: true
# Leave out `rules` to see each job as it starts.
quiet: [rules, host]
