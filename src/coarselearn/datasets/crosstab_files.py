"""Where the data with known crosstabs are downloaded from. Planning a run reads only this."""

from coarselearn.datasets.catalog import Download

CREDIT = "Pavía, from the R package ei.Datasets, CC BY 4.0"
_GITHUB = "https://raw.githubusercontent.com/"
_EI_DATASETS = _GITHUB + "cran/ei.Datasets/aec2fec378bdefc347db553e2f342191917cb3d4/data/"
_ECO = _GITHUB + "kosukeimai/eco/cb7cbe37a6181a271a11fdf58a4f1d6dba83b8fb/data/"
_CHECKSUMS = {
    "NZ_2002": "3913cbc05719925c989e9a34da1de8dd3568f376f43213a6f575a1d4d0735d97",
    "NZ_2005": "d00931f52d079c953c4a86947589fb4b305783acd54e57e7b46f72f9a83ade6d",
    "NZ_2008": "4242604fe1471e88058e69ca1c267aabdea6f847e08949e4e26be5cec274fd19",
    "NZ_2011": "fa7579959be518b30cd2e84699889f73fe413b0ff6fed1726663ae72c2b47c9f",
    "NZ_2014": "c77bf3de3455dc6d5ef0941c9b86ccef71c735aafa2ffcce065a1116012cb944",
    "NZ_2017": "2296006c3963d8f4e515cfe0f33631598fecbad08089c453102f1cc698659a94",
    "NZ_2020": "b8dc153ba4e84c1f0c3e98516d6ee5d46467dc17287ae5a656875b2775221f35",
    "SCO_2007": "e0d19a785ef6fa14a22b99350a62d72d7aaf183b4bc03cf37015f6661f94ec44",
}
ELECTIONS = {
    name: Download(f"elections/ei_{name}.RData", f"{_EI_DATASETS}ei_{name}.RData", checksum)
    for name, checksum in _CHECKSUMS.items()
}
# The constants of `infer_crosstab` were chosen on these, and on no other election.
DEVELOPMENT = ("NZ_2002", "NZ_2005", "NZ_2011", "NZ_2017")

# Lau, Moore and Kellermann's eiPack, and Imai, Lu and Strauss's eco; both GPL 2 or later.
BY_RACE = {
    "senc": Download(
        "senc.tab.gz",
        _GITHUB + "cran/eiPack/2e79b6642758e8c33da1975860478f78892c1b4c/data/senc.tab.gz",
        "3b06179f2438c4a2740bbd7d6df645f2c98bfdae3c09def38da165c75cf958b4",
    ),
    "eco-census": Download(
        "eco-census.txt",
        _ECO + "census.txt",
        "e06fbb7dd4420969570e644703bf2ca3758edd5fe4e58c7ae7aefe0bfded639f",
    ),
    "eco-reg": Download(
        "eco-reg.txt",
        _ECO + "reg.txt",
        "c7e643656db5518d4527175f1f9623ed673517a15c08e6da7fa1fb821f5ac5b6",
    ),
}
