"""How positive each word is before any rating is seen, from -4 to 4.

The base is the lexicon of VADER (Hutto and Gilbert 2014), which was made for social media. The lists here are
model-written. They add the vocabulary of reviews, common emoji and the commonest verdicts of six other languages.
"""

from functools import cache
from importlib.resources import files

from .function_words import NEGATIONS

REVIEW_WORDS = {
    2.5: """
        exceptional fabulous flawless immaculate impeccable incredible phenomenal spotless stellar unbeatable
        👍 👌 👏 😍 🥰 😀 😃 😄 😁 😊 🙂 ☺ 😋 🤩 ❤ ♥ 💕 💖 💯 🙌
        excelente excelentes maravilloso maravillosa perfecto perfecta estupendo increíble encantó genial
        excellente parfait parfaite magnifique génial merveilleux ravi ravie délicieux
        ausgezeichnet hervorragend perfekt wunderbar ottimo ottima eccellente perfetto ótimo ótima maravilhoso
        uitstekend geweldig prima""",
    1.7: """
        accommodating accurate affordable attentive authentic bargain comfy considerate convenient conveniently
        cosy courteous cozy crisp dependable durable flavorful flavourful gem handy hospitable informative
        intuitive knowledgeable modern personable plentiful polite professional prompt promptly punctual quiet
        reasonable reasonably reliable responsive roomy seamless smooth smoothly spacious speedy sturdy stylish
        tasteful tasty tender thorough tidy unhurried
        bueno buena buenos buenas buen bien amable amables limpio limpia cómodo cómoda agradable recomiendo
        bon bonne bons agréable propre aimable sympa chaleureux efficace recommande satisfait rapide rápido
        freundlich sauber schön zufrieden lecker empfehlenswert buono buona gentile pulito bom boa limpo
        goed goede vriendelijk tevreden""",
    1.0: "fast quick quickly",
    0.0: """
        care cancer credit dear die disease emergency hand injury kind like matter number party please pretty
        share sure treat value want wish yes""",
    -1.0: "expensive pricey pricy tiny waited",
    -1.7: """
        bland buggy clogged condescending cramped crash crashed crashes crashing crowded dated deafening dingy
        dismissive disorganized drab dusty faulty flimsy freezes glitch glitches glitchy greasy impersonal
        inaccurate inattentive inconsistent laggy leaked leaking leaks leaky loud lukewarm lumpy mediocre
        misdiagnosed mold moldy mould mouldy musty noisy outdated overcharged overcooked overpriced overrated
        refund rundown rushed rusty shabby slow sluggish smelled smelly soggy stained stains stale sticky stuffy
        subpar tasteless unclean undercooked underwhelming unfriendly unhelpful unreliable unresponsive worn
        👎 😞 😢 😭 😒 😕 🙁 ☹ 😤 🙄 💔
        malo mala malos mal sucio sucia lento lenta ruidoso caro decepción decepcionante
        mauvais mauvaise déçu déçue décevant bruyant désagréable
        schlecht schmutzig unfreundlich enttäuscht teuer sporco scortese deluso ruim sujo
        slecht slechte traag onvriendelijk""",
    -2.5: """
        abysmal appalling atrocious bedbugs cockroach cockroaches defective filthy inedible ripoff roaches
        unacceptable unusable
        😡 😠 🤬 🤮 🤢 💩
        pésimo pésima peor asqueroso fatal nul nulle honteux catastrophique arnaque
        schrecklich furchtbar pessimo pessima péssimo péssima horrível vreselijk waardeloos""",
}


@cache
def word_valences() -> dict[str, float]:
    """A negator is worth nothing itself: it turns the words after it."""
    lines = files("vaderSentiment").joinpath("vader_lexicon.txt").read_text(encoding="utf-8").splitlines()
    valences = {word: float(value) for word, value, *_ in (line.split("\t") for line in lines) if word.isalpha()}
    valences.update({word: value for value, words in REVIEW_WORDS.items() for word in words.split()})
    return valences | dict.fromkeys(NEGATIONS, 0.0)
