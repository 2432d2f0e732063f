"""French numeric expressions expand into the words that a speaker says."""

import random
import re

import pytest

from lipcue.lang.language import language_named

FRENCH = language_named("fr")
EXAMPLES = """
le 80e, la 300e | le quatre-vingtième la trois centième
les 1ers, la 1ère, la 2nde, le 1 000 000e | les premiers la première la seconde le millionième
Albert Ier, Charles X, tome I | albert premier charles dix tome un
au XXIe siècle, au xixe siècle | au vingt et unième siècle au dix-neuvième siècle
la Ve République, en MCMLXXXIV | la cinquième république en mille neuf cent quatre-vingt-quatre
un CDI, des rayons X, DIX, Le Ce De | un cdi des rayons x dix le ce de
31 voitures et 1 vélo | trente et une voitures et un vélo
41 jeunes femmes, 1 ou 2 pommes | quarante et une jeunes femmes une ou deux pommes
21 000 femmes | vingt et un mille femmes
l'article 1 porte sur | l'article un porte sur
1 000 000 habitants, 200 mille | un million d'habitants deux cent mille
1.500, 1'500, 2,000,000 | mille cinq cents mille cinq cents deux millions
0,05 et 2,7183 | zéro virgule zéro cinq et deux virgule sept un huit trois
8:15, 14H00, 1 h 01 | huit heures quinze quatorze heures une heure une
9h30-12h | neuf heures trente à douze heures
1 h 1/2, 24h/24 | une heure et demie vingt-quatre heures sur vingt-quatre
le 01/05/2024 | le premier mai deux mille vingt-quatre
2001-12-25 | vingt-cinq décembre deux mille un
le 1 mai, le 05 juin, le 25/12 | le premier mai le cinq juin le vingt-cinq décembre
3€20, 1,05 €, 0,5 € | trois euros vingt un euro cinq cinquante centimes
$2.50, 1 £, 7,00 euros | deux dollars cinquante une livre sept euros
1,5 M€, 200 k€ | un virgule cinq million d'euros deux cent mille euros
4 €/kg, 10 m/s | quatre euros par kilo dix mètres par seconde
de -5 à +2 °C | de moins cinq à plus deux degrés celsius
50 m², 1 t, 1m75 | cinquante mètres carrés une tonne un mètre soixante-quinze
5 mètres, en 2000 l'eau | cinq mètres en deux mille l'eau
2/3, ¾, 1/100, 12/20 | deux tiers trois quarts un centième douze sur vingt
1/2 heure, 3/4 h, 2½ tasses | une demi-heure trois quarts d'heure deux tasses et demie
10-15 ans, entre 2-3 | dix à quinze ans entre deux et trois
2000-2001 | deux mille deux mille un
01.20.30.40.05 | zéro un vingt trente quarante zéro cinq
+33 6 10 20 30 00 | plus trente-trois six dix vingt trente zéro zéro
5 - 3 = 2, 3x4 | cinq moins trois égale deux trois fois quatre
Covid-19, MP3, nº1 | covid-dix-neuf mp trois numéro un
2° Les frais | deuxièmement les frais
en 50 av. J.-C. | en cinquante avant jésus-christ
"""
VALUES = {
    word: value
    for words, values in (
        ("zéro un deux trois quatre cinq six sept huit neuf dix onze douze", range(13)),
        ("treize quatorze quinze seize", range(13, 17)),
        ("vingt trente quarante cinquante soixante", range(20, 70, 10)),
        ("et", [0]),
    )
    for word, value in zip(words.split(), values, strict=True)
}


def expand_text(text):
    return FRENCH.joined(FRENCH.words_of(text))


def parse_cardinal(text):
    """Return the value of a French cardinal under a million: the inverse of the code under test."""
    total = 0
    for word in re.split("[ -]", re.sub(r"quatre-vingts?", "soixante vingt", text)):
        if word == "mille":
            total = (total or 1) * 1000
        elif word in ("cent", "cents"):
            total += (total % 1000 or 1) * 100 - total % 1000
        else:
            total += VALUES[word]
    return total


@pytest.mark.parametrize("example", EXAMPLES.strip().splitlines())
def test_expression_expands_to_spoken_words(example):
    typed, expected = example.split(" | ")
    assert expand_text(typed) == expected


def test_amount_of_money_keeps_its_value():
    rng = random.Random(0)
    for _ in range(200):
        euros, cents = rng.randrange(2, 10**6), rng.randrange(1, 100)
        separator = rng.choice([" ", "\N{NARROW NO-BREAK SPACE}", ".", ""])
        template = rng.choice(["{},{:02} €", "{}€{:02}", "€{},{:02}", "{},{:02} euros"])
        typed = template.format(f"{euros:,}".replace(",", separator), cents)
        assert list(map(parse_cardinal, expand_text(typed).split(" euros "))) == [euros, cents]


def test_any_mixture_of_digits_and_signs_leaves_no_digit():
    rng = random.Random(0)
    fragments = [*"0011225789", *" ,.:/-–+€$%°'hme", "000", "er", " mai", "km", "½", "²", "X", "\n"]
    for _ in range(3000):
        typed = "".join(rng.choices(fragments, k=rng.randint(1, 12)))
        assert not re.search("[0-9]", expand_text(typed)), typed


def test_very_long_number_is_read_digit_by_digit():
    assert FRENCH.words_of("7" * 5000 + "e") == ["sept"] * 5000
