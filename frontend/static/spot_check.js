// One sentence at a time, from the keyboard. Answers are saved in order in the background, so nobody waits.
(() => {
  const byId = (id) => document.getElementById(id);
  const card = byId("spot-check");
  if (!card) return;
  const questions = JSON.parse(card.dataset.questions);
  const buttons = [...card.querySelectorAll("[data-answer]")];
  const percent = (share) => `${Math.round(100 * share)}%`;
  let precision = JSON.parse(card.dataset.precision);
  let place = 0;
  let unsaved = 0;
  let saving = Promise.resolve();

  // No sentence can be skipped, since the rest would then be no random sample.
  function show(wanted) {
    const open = questions.findIndex((question) => !question.answer);
    place = Math.max(Math.min(wanted, open < 0 ? questions.length : open), 0);
    const question = questions[place];
    card.hidden = !question;
    byId("end").hidden = Boolean(question) || unsaved > 0;
    if (!question) return showResult();
    card.querySelector("progress").value = questions.filter(({ answer }) => answer).length;
    byId("place").textContent = `${place + 1} of ${questions.length}`;
    const mark = Object.assign(document.createElement("mark"), { textContent: question.text });
    byId("text").replaceChildren(question.before, mark, question.after);
    for (const button of buttons) button.ariaPressed = String(button.dataset.answer === question.answer);
  }

  function showResult() {
    byId("result").textContent = precision ? `${percent(precision.value)} right` : "Its reviews have been deleted";
    byId("interval").textContent = precision ? `Of ${questions.length} random sentences. The 95% interval is ${percent(precision.low)} to ${percent(precision.high)}.` : "";
    byId("result").focus();
  }

  function warn(message) {
    Object.assign(byId("problem"), { hidden: !message, textContent: message });
  }

  async function send(question, answer, before) {
    try {
      const headers = { "Content-Type": "application/json", "X-CSRF-Token": document.querySelector("meta[name=csrf-token]").content };
      const response = await fetch(card.dataset.save, { method: "POST", headers, body: JSON.stringify([{ entry: question.entry, answer }]) });
      if (!response.ok) throw new Error(response.status < 500 ? "Reload the page." : "Try again.");
      ({ precision } = await response.json());
    } catch (error) {
      question.answer = before;
      warn(`An answer was not saved. ${error instanceof TypeError ? "Check your connection and give it again." : error.message}`);
      show(Math.min(place, questions.indexOf(question)));
    }
    unsaved -= 1;
    if (card.hidden) show(place);
  }

  function give(answer) {
    const question = questions[place];
    const before = question.answer;
    question.answer = answer;
    unsaved += 1;
    saving = saving.then(() => send(question, answer, before));
    warn("");
    show(place + 1);
  }

  document.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-answer], [data-back]");
    if (button?.dataset.answer) give(button.dataset.answer);
    else if (button) show(place - 1);
  });

  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.target.closest("input, select, textarea")) return;
    const button = buttons.find((one) => one.ariaKeyShortcuts === event.key.toLowerCase());
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (move) show(place + move);
    else if (button && !card.hidden) give(button.dataset.answer);
    else return;
    event.preventDefault();
  });

  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
  show(questions.length);
})();
