"""What the workflow's rules call: the config's meaning, each stage's work, and the scores."""

from pathlib import Path

# A wheel carries the pipeline's files in the package; an editable install has them in its checkout.
_PACKAGED = Path(__file__).parents[1] / "template"
TEMPLATE = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[3]
WORKFLOW = TEMPLATE / "workflow" / "main.smk"
