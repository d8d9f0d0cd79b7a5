# The rules come with the installed package. Your own rules go below, and their files into `all`.
from coarselearn.experiment import WORKFLOW


configfile: "config.yaml"


include: WORKFLOW


rule all:
    default_target: True
    input:
        TARGETS,
