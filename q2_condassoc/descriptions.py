"""What each input and parameter means, written once for the docstrings and for the plugin."""

_RANKS = "The ranks to test: names (genus), depths (6), 'all', or 'feature' for single features. "
_TOO_RARE = "Taxa seen in fewer samples than this are not tested"

INPUTS = {
    "table": "The number of reads of each feature in each sample. Do not rarefy it first.",
    "taxonomy": "The lineage of each feature. With it, whole genera, families and so on can be "
    "tested, and features are shown by name.",
    "phylogeny": "A rooted tree of the features, with branch lengths, for the UniFrac metrics. "
    "Features that it lacks are left out.",
    "distance_matrices": "Distances between the samples that were computed elsewhere, such as by "
    "q2-diversity. With them, no table is needed.",
    "results": "The results of one or more tests, to be shown on one page.",
    "partitions": "The results of every partition of one test, in any order.",
}

PARAMETERS = {
    "metadata": "The sample metadata, with the outcome and anything to adjust for.",
    "outcome": "The metadata column to test: numbers, or two or more groups. For survival, give "
    "`time` and `event` instead.",
    "time": "For survival: the metadata column with each subject's length of follow-up, until the "
    "event or censoring.",
    "event": "For survival: the metadata column that says whether the event happened, as 1/0, "
    "true/false or yes/no. For any other coding, also give `event_value`.",
    "event_value": "The value in the `event` column that means that the event happened, such as "
    "'dead' or '2'. All other values are censored.",
    "covariates": "Metadata columns to adjust for, such as age and sex. Give their names, not a "
    "formula.",
    "cluster": "The metadata column that names the subject, where subjects gave several samples. "
    "Not for survival.",
    "strata": "The metadata column that names centres, cages or matched sets. Samples are compared "
    "only within them.",
    "min_depth": "Samples with fewer reads than this are left out.",
    "min_prevalence": _TOO_RARE + ", unless named in `taxa`. They stay in the distances between "
    "samples.",
    "fdr": "The false discovery rate: a taxon is marked as detected when its q-value is at most "
    "this.",
    "seed": "The start of the random numbers. The same seed gives the same result, on any number "
    "of threads.",
    "threads": "The number of processor cores to use, or 0 for all of them.",
    "metrics": "How to measure the distance between samples. By abundance: braycurtis (on "
    "proportions), braycurtis_counts (on reads), hellinger or aitchison. By presence: jaccard, or "
    "jaccard_rarefied to even out sequencing depth. With a phylogeny: unweighted_unifrac by "
    "presence, weighted_unifrac and weighted_normalized_unifrac by abundance, and "
    "generalized_unifrac in between. Several are combined into one test. The default is "
    "weighted_normalized_unifrac with a phylogeny, and braycurtis without.",
    "taxa": "Test only these taxa. Give names (Faecalibacterium), whole lineages or feature IDs.",
    "together": "Leave out all of `taxa` as one unit, rather than one at a time.",
    "groups": "A column of feature metadata that sorts features into sets of your own, such as "
    "butyrate producers. Each set is left out in turn.",
    "ranks": _RANKS + "The default is all ranks of the taxonomy, or 'feature' without one.",
    "measure": "How to measure the strength of the community's association (its R-squared): as "
    "PERMANOVA does, or as MiRKAT does, which the CAT paper uses for survival.",
    "resampling": "How p-values are found: by drawing samples with replacement (bootstrap), or by "
    "shuffling the taxon among the samples (permutation). Permutation is much slower, and takes "
    "no covariates or cluster.",
    "draws": "The exact number of bootstrap draws or shuffles. By default each taxon gets as many "
    "as its p-value needs, from 1,000 to 100,000.",
    "scales": "The scales on which to look at each taxon: relative abundance, its arcsine root "
    "(which gives rare taxa more weight), and presence. The default combines all three.",
    "residuals": "For survival: how to score each subject's survival against what the covariates "
    "predict. Choose the Cox model's martingale residuals, or its deviance residuals, which are "
    "less skewed. The default combines both.",
    "rarefy": "On the presence scale, average over all rarefactions to the smallest library, so "
    "that sequencing depth cannot pass for presence.",
    "permutations": "The exact number of permutations. By default the community gets 10,000, and "
    "each taxon as many as its p-value needs, from 1,000 to 1,000,000.",
    "method": "The test: PERMANOVA, MiRKAT (MiRKAT-S for survival), or OMiSA, which needs survival "
    "and a phylogeny.",
    "distance_names": "A name for each of `distance_matrices`, in the same order.",
    "test": "The test to run: cat, ldm, community or conditional, as in the action of that name.",
    "partition": "Which share of the taxa to test, from 1 to `num_partitions`.",
    "num_partitions": "The number of tasks among which to split the taxa, for use with "
    "--parallel. It does not change the results.",
}

_OF_AN_ANALYSIS = {
    "ranks": _RANKS + "The default is all ranks, and for the LDM single features too.",
    "min_prevalence": _TOO_RARE + ". They stay in the distances between samples.",
    "draws": "The exact number of CAT's bootstrap draws. By default each taxon gets as many as its "
    "p-value needs, from 1,000 to 100,000.",
}
# Where a parameter means something else in one action.
PARTICULAR = {
    "ldm": {
        "ranks": _RANKS + "The default is 'feature'. Each rank gets q-values of its own.",
        "min_prevalence": _TOO_RARE + ".",
    },
    "community": {
        "permutations": "The number of permutations. The default is 10,000.",
        "taxonomy": "Accepted so that one set of inputs serves every test. It is not used here.",
        "min_prevalence": "Accepted so that one set of parameters serves every test. Every feature "
        "counts in the distances between samples.",
        "fdr": "Accepted so that one set of parameters serves every test. No taxa are tested here.",
    },
    "analyze": _OF_AN_ANALYSIS,
    "run_partition": _OF_AN_ANALYSIS,
}


def describe(action: str, name: str) -> str:
    return (INPUTS | PARAMETERS | PARTICULAR.get(action, {}))[name]
