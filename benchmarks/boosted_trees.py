"""A non-neural baseline: for each method, boosted trees on counts of token n-grams say if it answers and if it is best.

python benchmarks/boosted_trees.py DATA
"""

import argparse

import numpy as np
import torch
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import CountVectorizer

from lit_symrank.datamodules import IntegrandDataModule
from lit_symrank.datamodules.batches import BatchDataset
from lit_symrank.expr import skeleton
from lit_symrank.nn.network import Prediction, two_stage_order
from lit_symrank.training.metrics import MEASURES, measure


def log_odds(features, labels, queries):
    if min(labels.sum(), (~labels).sum()) < 10:
        return np.full(len(queries), np.log((labels.sum() + 1) / ((~labels).sum() + 1)))
    model = HistGradientBoostingClassifier(max_iter=150, max_features=0.3, l2_regularization=1, random_state=0)
    return model.fit(features, labels).decision_function(queries)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    data = IntegrandDataModule(parser.parse_args().data)
    train, test = data.splits.train, data.splits.test
    texts = [
        [" ".join(skeleton(text, "x")) for text in data.corpus.table["integrand"].take(rows).to_pylist()]
        for rows in (train, test)
    ]
    ngrams = CountVectorizer(token_pattern=r"\S+", lowercase=False, ngram_range=(1, 4), max_features=1000)
    features, queries = ngrams.fit_transform(texts[0]).toarray(), ngrams.transform(texts[1]).toarray()
    dataset = BatchDataset(data.corpus, data.corpus.methods)
    answered, best = dataset.outcomes(train).answered.numpy().T, dataset.outcomes(train).best.numpy().T
    scores = [log_odds(features[rows], wins[rows], queries) for rows, wins in zip(answered, best, strict=True)]
    solves = [log_odds(features, rows, queries) for rows in answered]
    order = two_stage_order(Prediction(*(torch.tensor(np.array(stage)).T for stage in (scores, solves))), 0.15)
    outcomes = dataset.outcomes(test)
    means = measure(order, outcomes)[outcomes.answered.any(1)].mean(0)
    print(*(f"{name} {mean:.3f}" for name, mean in zip(MEASURES, means, strict=True)), sep=", ")


if __name__ == "__main__":
    main()
