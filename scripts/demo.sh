#!/usr/bin/env bash
# The whole analysis through `qiime`, on the package's simulated study.
set -euo pipefail

rm -rf demo
python -m q2_condassoc.simulate demo
cd demo

qiime tools import --type 'FeatureTable[Frequency]' --input-path table.biom --output-path table.qza
qiime tools import --type 'FeatureData[Taxonomy]' --input-path taxonomy.tsv --output-path taxonomy.qza
qiime tools import --type 'Phylogeny[Rooted]' --input-path tree.nwk --output-path tree.qza

analyze() {
    local name=$1
    shift
    qiime condassoc analyze --i-table table.qza --i-taxonomy taxonomy.qza --i-phylogeny tree.qza \
        --m-metadata-file metadata.tsv --p-covariates age sex --p-threads 0 "$@" --output-dir "$name"
    qiime tools export --input-path "$name/visualization.qzv" --output-path "$name/report"
}

analyze response --p-outcome response
analyze survival --p-time time --p-event event

printf '\nOpen the reports in a browser:\n'
printf '  %s\n' "$PWD"/{response,survival}/report/index.html
printf 'The results and the .qzv files stand beside them.\n'
