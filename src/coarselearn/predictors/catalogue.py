"""The closed list of what a model file can name. A released tag keeps its meaning for good."""

from coarselearn.features import columns, encoder, encoding, profile, text
from coarselearn.methods import METHODS
from coarselearn.numerics import scaling
from coarselearn.predictors import kernels, links, neighbours, records, shapes, shares, trees

RECORDS: dict[str, type] = {
    "encoding": encoding.Encoding,
    "numbers": columns.Numbers,
    "dates": columns.Dates,
    "categories": columns.Categories,
    "vectors": columns.Vectors,
    "texts": text.Texts,
    "grams": text.Grams,
    "encoder": encoder.Encoder,
    "profile": profile.Profile,
    "tally": profile.Tally,
    "scaling": scaling.Scaling,
    "pick": records.Pick,
    "columns": records.Columns,
    "constant": records.Constant,
    "standardize": records.Standardize,
    "unit_length": records.UnitLength,
    "linear": records.Linear,
    "chain": records.Chain,
    "stack": records.Stack,
    "mix": records.Mix,
    "softmax": links.Softmax,
    "normal_cdf": links.NormalCdf,
    "log_normal_cdf": links.LogNormalCdf,
    "tilt": links.Tilt,
    "two_sided": links.TwoSided,
    "rectify": links.Rectify,
    "soft_log": links.SoftLog,
    "kernel_values": kernels.KernelValues,
    "expansion": kernels.Expansion,
    "machine_vote": kernels.MachineVote,
    "bends": shapes.Bends,
    "memberships": shapes.Memberships,
    "remoteness": shapes.Remoteness,
    "isolation": shapes.Isolation,
    "neighbour_vote": neighbours.NeighbourVote,
    "neighbour_rebuild": neighbours.NeighbourRebuild,
    "trees": trees.Trees,
    "trust": shares.Trust,
    "share_interval": shares.ShareInterval,
}
TAGS = {record: tag for tag, record in RECORDS.items()}

# An estimator's tag is its public name. Its module is imported only by `load`.
ESTIMATORS = {method.class_name: method.module for method in METHODS.values()} | {
    "Standardized": "coarselearn.estimators.standardized"
}

# These attributes say something about each training row, and so are never saved.
PER_ROW = "label_proba_", "held_out_proba_", "suspect_rows_"
