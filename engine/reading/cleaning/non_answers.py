"""What people write when a form makes them write something. The phrases are model-written."""

from .patterns import one_of

LONGEST = 90
"""No non-answer has more bytes than this."""

NOTHING = one_of("""
    nothing|none|nil|nope|not a (?:single )?thing|not much|not really|not applicable|n ?/ ?a|n\\.a|na
    no(?: (?:further|other|more|additional))? (?:comments?|remarks?|suggestions?|feedback|opinion|answer|reason)
    (?:i |we )?(?:really )?(?:can't|cannot|can not
        couldn't) (?:really )?(?:think of (?:any ?thing|any|a (?:single )?thing)|say)
    (?:i |we )?(?:don't|do not) (?:really )?know|dunno|idk|(?:i have )?no (?:idea|clue)
    (?:i'm |i am )?(?:not sure|unsure)
    nichts|nix|keine|keine (?:ahnung|angaben?|anmerkungen)|kein kommentar|(?:ich )?wei(?:ß|ss) (?:ich |es )?nicht
    k\\. ?a
    (?:mir )?fällt (?:mir )?nichts ein|rien|ras|r\\.a\\.s|aucune?|néant|aucune idée|(?:je )?(?:ne )?sais pas|nsp
    (?:sans|pas de|aucun) (?:commentaires?|avis)|nada|ningun[oa]|(?:no|n[ãa]o) (?:lo )?s[ée]i?|ni idea|ns/nc|no aplica
    (?:sin|sem|ningún) coment[aá]rios?|nenhuma?|niente|nulla|nessun[oa]|non (?:lo )?(?:so|saprei)|nessun commento
    niets|niks|geen|geen (?:idee|mening|commentaar|opmerkingen)|(?:ik )?weet (?:ik |het )?niet|n\\.?v\\.?t
    inget|ingenting|intet|vet (?:ej|inte|ikke)|ved ikke|nic|brak|brak uwag|nie wiem|nevím|yok|bilmiyorum|yorum yok
    hiçbir ?şey|ничего|не знаю|без комментариев|нечего сказать|затрудняюсь ответить|لا شيء|لا يوجد|لا أعرف|لا تعليق
    特に(?:なし|無し|ない|ありません)|なし|無し|ありません|(?:わ|分)か(?:らない|りません)|无|無|没有|沒有|暂无|不知道
    不清楚
    없음|없습니다|없어요|모름|(?:잘 )?모르겠(?:어요|습니다|음)""")
BEFORE = one_of("""
    really|absolutely|honestly|there (?:is|was)|there's|(?:i|we) (?:have|had)|gar|eigentlich|absolument
    absolutamente""")
AFTER = one_of("""
    really|much|else|more|further|at all|so far|yet|for now|right now|in particular|specific|at (?:this time|the moment)
    to (?:really )?(?:say|add|report|mention|note|comment(?: on)?)|(?:that )?comes to mind|thanks|thank you|sorry
    (?:that )?(?:i|we) can think of|what to (?:say|write)
    zu sagen|[àa] (?:dire|signaler|ajouter)|du tout|de particulier|en particular|que (?:decir|añadir|comentar)
    a (?:declarar|dizer|acrescentar)|da (?:dire|segnalare|aggiungere|dichiarare)|in particolare|te melden|です""")
_OTHERS = one_of("""
    no|no thanks|nein|non|não|nee|nej|nie|нет|x+|asdf[a-z]*|qwerty|test|(?:see|same as|as) above|s\\. ?o
    (?:this|the) (?:user|reviewer|guest|customer) (?:didn't|did not) (?:leave|write) a (?:comment|review)
    (?:this|the) (?:user|reviewer) only left a rating|此用户(?:没有|未)(?:及时)?填写(?:评价|评论)(?:内容)?""")
_MARKS = r"""[\s.,!?…。！、"“”()*_-]*"""
NON_ANSWER = rf"(?i)\A{_MARKS}(?:(?:{BEFORE} )*{NOTHING}(?:,? ?{AFTER})*|{_OTHERS})?{_MARKS}\z"
"""A whole text. "No complaints" and "Nothing special" are opinions, and do not match."""
