"""The installed package finds a planted genus, and has the files that its report needs."""

from importlib.resources import files

import q2_condassoc
from q2_condassoc.simulate import simulate

study = simulate()
result = q2_condassoc.ldm(
    study.table, study.metadata, study.taxonomy, outcome="response", ranks=["genus"]
)
assert study.planted["helpful"] in set(result.taxa.query("detected")["name"])
assert "vega" in q2_condassoc.report(result, "report.html").read_text(encoding="utf-8")
assert files(q2_condassoc).joinpath("citations.bib").is_file()
