"""The forms of a feature table, and the values that it may hold."""

import numpy as np
import pandas as pd
import pytest
from clean_study import (
    METADATA,
    STUDY,
    TABLE,
    TAXONOMY,
    assert_same_findings,
    build,
    noted,
    refused,
    with_cells,
)

from q2_condassoc import Result, community, report

PROPORTIONS = TABLE.div(TABLE.sum(axis=1), axis=0)


def with_value(value):
    table = TABLE.astype(float)
    table.loc["P07", "ASV03"] = value
    return table


def test_a_biom_table_is_the_same_as_a_dataframe(run):
    run.same({"table": STUDY.biom_table()})


@pytest.mark.parametrize(
    "table",
    [
        TABLE.astype("Int64"),
        TABLE.astype("uint16"),
        TABLE.astype("float32"),
        TABLE.astype(object),
        TABLE.astype("Sparse[int]"),
        TABLE.astype("Sparse[float]"),
        TABLE.astype({"ASV02": "Sparse[int]"}),
        STUDY.biom_table().to_dataframe().T,
        TABLE.iloc[::-1, ::-1],
    ],
    ids=lambda table: str(table.dtypes.iloc[0]),
)
def test_every_kind_of_dataframe_is_read_alike_and_left_alone(table):
    before = table.copy()
    read = build(table=table).table
    np.testing.assert_array_equal(read.values.toarray(), TABLE)
    assert read.values.nnz == np.count_nonzero(TABLE)
    assert read.is_counts
    pd.testing.assert_frame_equal(table, before)


@pytest.mark.parametrize("total", [1, 100])
def test_proportions_get_no_depth_filter_and_no_rarefaction(run, total):
    unrarefied = {"rarefy": False} if run.test == "ldm" else {}
    result = run.same({"table": total * PROPORTIONS}, unrarefied)
    assert result.samples["used"].all()
    assert noted(result, "not counts", "no depth filter and no rarefaction")


@pytest.mark.parametrize("metric", ["aitchison", "jaccard_rarefied"])
def test_metrics_of_counts_refuse_proportions(metric):
    with refused(f"{metric!r} needs counts"):
        community(PROPORTIONS, METADATA, outcome="response", metrics=[metric])


@pytest.mark.parametrize("value", [-1, np.nan, np.inf])
def test_a_negative_or_non_finite_value_is_located(run, value):
    with refused("negative or non-finite", f"{value:g} for feature 'ASV03' in sample 'P07'"):
        run(table=with_value(value))


@pytest.mark.parametrize("kind", ["Int64", "Sparse[float]"])
def test_a_gap_in_a_nullable_or_sparse_table_is_not_a_zero(kind):
    with refused("nan for feature 'ASV03' in sample 'P07'"):
        build(table=with_value(np.nan).astype(kind))


def test_a_table_of_features_by_samples(run):
    with refused("features by samples", "'P01'", "Transpose"):
        run(table=TABLE.T.assign(taxonomy=TAXONOMY))


def test_orientation_where_both_samples_and_features_are_numbered():
    table = pd.DataFrame(np.tile(TABLE, 3))
    given = {"metadata": METADATA.reset_index(drop=True), "taxonomy": None, "min_depth": 0}
    assert build(table=table, **given).table.values.shape == (30, 72)
    with refused("features by samples"):
        build(table=table.T, **given)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE.assign(site="gut"), "holds text in 'site'"),
        (TABLE.iloc[:, :0], "empty: it has 30 samples and 0 features"),
        (TABLE.rename(columns={"ASV01": "ASV02"}), "feature IDs in the table are duplicates"),
        (TABLE.to_numpy(), "must be a biom.Table, or a DataFrame"),
        (TABLE * 0, "no reads"),
    ],
    ids=["text", "no features", "duplicates", "array", "zeros"],
)
def test_unusable_tables(table, message):
    with refused(message):
        build(table=table)


def test_feature_ids_stay_text_through_a_saved_result(run_on_taxa, tmp_path):
    ids = ["0111", "111", "1e5", "2538.1002600", "NA", "=1+1", '<script>"a"', *TABLE.columns[7:]]
    result = run_on_taxa(table=TABLE.set_axis(ids, axis=1), taxonomy=None, ranks=None)
    result.save(tmp_path)
    means = Result.load(tmp_path).taxa["mean_abundance"]
    assert means.to_dict() == pytest.approx(dict(zip(ids, PROPORTIONS.mean(), strict=True)))


def test_markup_stays_text_in_the_result_and_in_its_page(run, tmp_path):
    def marked(name):
        return f'=</script><script>alert("{name}")</script>'

    result = run(
        table=TABLE.rename(index=marked, columns=marked),
        metadata=METADATA.assign(response=METADATA["response"].map(marked)).rename(marked),
        taxonomy=TAXONOMY.str.replace("Bacteria", marked("Bacteria")).rename(marked),
    )
    assert result.samples["outcome"].to_dict() == {
        marked(sample): marked(level) for sample, level in METADATA["response"].items()
    }
    assert all(taxon.startswith(f"k__{marked('Bacteria')}; ") for taxon in result.taxa.index)
    page = report(result, tmp_path).read_text(encoding="utf-8")
    assert "alert(" in page
    assert "<script>alert(" not in page


def with_unused_features():
    """Features that only a sample without an outcome holds, and features that none holds."""
    extra = pd.DataFrame(0, TABLE.index, [f"ASV{at:02}b" for at in range(24)])
    extra.iloc[0, ::2] = 500
    taxonomy = pd.concat([TAXONOMY, (TAXONOMY + "_B").set_axis(extra.columns)])
    return {"table": TABLE.join(extra), "taxonomy": taxonomy}


@pytest.mark.parametrize("metric", ["aitchison", "braycurtis", "jaccard_rarefied"])
def test_features_with_no_reads_in_the_samples_in_use_change_nothing(run, metric):
    design = {"metadata": with_cells("response", [None])}
    design |= {} if run.test == "ldm" else {"metrics": [metric]}
    ours, clean = run(**with_unused_features(), **design), run(**design)
    for result in (ours, clean):
        result.taxa["features"] = 0
    assert_same_findings(ours, clean)
