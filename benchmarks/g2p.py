"""Score the French G2P model on Lexique's held-out lemmas, or train it again.

python benchmarks/g2p.py          score the shipped model on the test split
python benchmarks/g2p.py dev      train a model without the dev split too, and score that split
python benchmarks/g2p.py train    rewrite the shipped model and compound_parts.txt
"""

import argparse

from lipcue.core.files import write_lines
from lipcue.lang.french import French, guessing
from lipcue.lang.french.g2p_training import G2pData, Split
from lipcue.lang.french.rules import build_word
from lipcue.lang.g2p import G2pModel

COMPOUND_PARTS_HEADER = (
    "# The words that Lexique has only inside compounds: WORD PHONE... See g2p.md."
)


def write_package_data(data: G2pData) -> None:
    data.train_model(held_out=["test"]).write(guessing.MODEL_PATH)
    rows = (" ".join([word, *phones]) for word, phones in data.extract_compound_parts().items())
    write_lines(guessing.MODEL_PATH.with_name("compound_parts.txt"), [COMPOUND_PARTS_HEADER, *rows])


def print_scores(model: G2pModel, data: G2pData, split: Split) -> None:
    """Print how often the best pronunciation, or one of its variants, is one of Lexique's."""
    lemmas, variant_model = data.list_lemmas(split), French("fr").chances()
    exact_count = variant_count = 0
    for lemma in lemmas:
        best = next(iter(model.predict_pronunciations(guessing.normalise_spelling(lemma))), ())
        exact_count += best in data.pronunciations[lemma]
        if best and (word := build_word(lemma, (), {best: 1.0})):
            variants = variant_model.entry(lemma, word).variants
            variant_count += not data.pronunciations[lemma].isdisjoint(variants)
    print(f"{len(lemmas)} lemmas of the {split} split")
    print(f"best pronunciation exactly right: {exact_count / len(lemmas):.2%}")
    print(f"right among its variants: {variant_count / len(lemmas):.2%}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("action", nargs="?", choices=("test", "dev", "train"), default="test")
    action, data = parser.parse_args().action, G2pData.from_lexique()
    if action == "train":
        write_package_data(data)
    elif action == "dev":
        print_scores(data.train_model(held_out=["dev", "test"]), data, "dev")
    else:
        print_scores(G2pModel.read(guessing.MODEL_PATH), data, "test")


if __name__ == "__main__":
    main()
