"""What is too large is refused at once, and what is merely large costs no more than it must."""

import subprocess
import sys
import tracemalloc

import biom
import numpy as np
import pandas as pd
import pytest
from clean_study import TABLE, TREE, Runner, build, refused
from scipy import sparse

from q2_condassoc.model import limits
from q2_condassoc.taxa.hierarchy import select_taxa

UNDER_A_CAP = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (4 * 2**30, 4 * 2**30))
import numpy as np, pandas as pd, q2_condassoc
for n in 25_000, 12_000:
    table = pd.DataFrame(np.random.default_rng(0).poisson(50, (n, 40)))
    try:
        q2_condassoc.cat(table, pd.DataFrame({"y": np.arange(n) % 2}), outcome="y")
    except q2_condassoc.InputError as error:
        print(error)
"""


def large(samples, features=4, **columns):
    """Each sample holds four features."""
    rng = np.random.default_rng(0)
    at = np.repeat(np.arange(samples), 4), rng.integers(features, size=4 * samples)
    counts = sparse.csr_matrix((rng.integers(200, 900, 4 * samples), at), (samples, features))
    ids = [f"s{at}" for at in range(samples)]
    return {
        "table": biom.Table(counts.T, [f"f{at}" for at in range(features)], ids),
        "metadata": pd.DataFrame({"response": rng.normal(size=samples), **columns}, ids),
        "taxonomy": None,
    }


def peak_megabytes(**changes):
    tracemalloc.start()
    try:
        build(**changes)
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_large_studies_are_refused_under_a_cap_of_4_gib(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # each thread reserves address space
    run = subprocess.run([sys.executable, "-c", UNDER_A_CAP], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    too_many, too_large = run.stdout.splitlines()
    assert "25,000 samples need about" in too_many
    assert "GiB of memory, and the limit is 20,000 samples" in too_many
    assert "12,000 samples need about" in too_large
    assert "GiB can be had here" in too_large


def test_only_the_distance_methods_limit_the_samples(run):
    study = large(20_001) | {"ranks": None} if run.test != "community" else large(20_001)
    if run.test == "ldm":
        assert run(**study, permutations=9).samples["used"].sum() == 20_001
    else:
        with refused("20,001 samples need about", "the limit is 20,000", "Use `ldm`"):
            run(**study)


def test_more_memory_than_the_machine_has(run_on_distances, monkeypatch):
    monkeypatch.setattr(limits, "memory_limit", lambda: 1.1 * limits.GIB)
    with refused("8,000 samples need about", "only 1.1 GiB can be had"):
        run_on_distances(**large(8000))


def test_the_limit_counts_only_the_samples_in_use():
    study = large(20_001)
    result = Runner("community")(**study | {"metadata": study["metadata"].iloc[:30]})
    assert result.samples["used"].sum() == 30


def test_thousands_of_strata_take_no_columns_but_thousands_of_categories_are_refused():
    order = np.arange(8000)
    study = large(8000, pair=order // 2, family=[f"f{at // 4}" for at in order])
    assert peak_megabytes(**study, strata="pair") < 20  # their indicators would take 244
    assert peak_megabytes(**study, cluster="pair", strata="family") < 20
    with refused("'family' has 2,000 categories, and the limit is 500", "`strata`"):
        build(**study, covariates=["family"])


def test_a_sparse_dataframe_stays_sparse():
    study = large(4000, 2000)
    table = study["table"]
    frame = pd.DataFrame.sparse.from_spmatrix(table.matrix_data.T.astype(int), table.ids())
    assert peak_megabytes(**study | {"table": frame}) < 20  # dense, it would take 61


def test_a_tree_deeper_than_the_recursion_limit(tmp_path):
    depth = 2 * sys.getrecursionlimit()
    rungs = "".join(f":1,other{at}:1)" for at in range(depth))
    (tmp_path / "deep.nwk").write_text("(" * depth + str(TREE).strip(";\n") + rungs + ";")
    deep, plain = build(phylogeny=tmp_path / "deep.nwk").tree, build(phylogeny=TREE).tree
    assert deep.lengths.sum() == pytest.approx(plain.lengths.sum() + depth)
    assert len(deep.lengths) <= 2 * len(TABLE.columns)


def test_thousands_of_names_and_a_name_under_thousands_of_parents():
    study = large(30, 6000)
    features = study["table"].ids("observation")
    lineages = [f"k__B; f__F{at // 2}; g__uncultured" for at in range(6000)]
    study = build(**study | {"taxonomy": pd.Series(lineages, features)})
    names = ["uncultured", *(name.upper() for name in features[3000:])]
    rows = select_taxa(study.table.features, study.taxonomy, names=names).rows
    assert pd.Series(row.rank for row in rows).value_counts().to_dict() == {
        "genus": 3000,
        "feature": 3000,
    }
