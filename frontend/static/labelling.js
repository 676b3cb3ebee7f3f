// One entry at a time, from the keyboard. Answers are saved in order in the background, so the rater never waits.
(() => {
  const byId = (id) => document.getElementById(id);
  const form = byId("labelling");
  const questions = JSON.parse(form.dataset.questions);
  const boxes = [...form.querySelectorAll("[type=checkbox]")];
  const unclassifiable = boxes.at(-1);
  const menus = [...form.querySelectorAll("select")];
  const POLARITY_KEYS = { "-": "negative", "+": "positive", "=": "positive", "*": "mixed", ".": "neutral" };
  const comparing = questions.some((question) => question.others.length);
  const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  let place = 0;
  let latestMenu;
  let unsaved = 0;
  let saving = Promise.resolve();

  // Past the last entry comes the first without an answer, and only then the end.
  function show(wanted) {
    const open = questions.findIndex((question) => !question.aspects);
    place = wanted < questions.length ? Math.max(wanted, 0) : open < 0 ? questions.length : open;
    const question = questions[place];
    form.hidden = !question;
    byId("end").hidden = Boolean(question) || unsaved > 0;
    if (!question) return;
    const labelled = questions.filter(({ aspects }) => aspects).length;
    form.querySelector("progress").value = labelled;
    byId("place").textContent = `${place + 1} of ${questions.length}`;
    byId("tally").textContent = comparing ? "" : `${labelled} labelled`;
    Object.assign(byId("text"), { textContent: question.text, scrollTop: 0 });
    byId("others").hidden = !comparing;
    byId("others").replaceChildren(
      ...question.others.flatMap(([name, aspects]) => [element("dt", name), element("dd", aspects.join(", ") || "Unclassifiable")]),
    );
    for (const box of boxes) box.checked = box === unclassifiable ? question.aspects?.length === 0 : Boolean(question.aspects?.includes(box.value));
    for (const menu of menus) menu.value = question.polarities?.[menu.dataset.aspect] ?? "";
    latestMenu = undefined;
    showMenus();
    // On a phone the buttons are a screen below the entry.
    if (byId("text").getBoundingClientRect().top < 0) (byId("problem").hidden ? form : byId("problem")).scrollIntoView();
  }

  // Menus and boxes are in the same order. Only a chosen aspect has a polarity.
  function showMenus() {
    menus.forEach((menu, at) => (menu.parentElement.hidden = !boxes[at].checked));
  }

  const shownMenus = () => menus.filter((menu) => !menu.parentElement.hidden);

  // For the aspect that was chosen last, or else the first that lacks one.
  function setPolarity(value) {
    const shown = shownMenus();
    const menu = shown.includes(latestMenu) ? latestMenu : (shown.find((one) => !one.value) ?? shown.at(-1));
    if (menu) menu.value = value;
    if (shown.some((one) => !one.value)) latestMenu = undefined;
  }

  function warn(message) {
    Object.assign(byId("problem"), { hidden: !message, textContent: message });
    if (message) byId("problem").scrollIntoView({ block: "nearest" });
  }

  async function send(question, answer, before) {
    try {
      const body = JSON.stringify({ entry: question.entry, ...answer });
      const response = await fetch(form.dataset.save, { method: "POST", headers: { "Content-Type": "application/json" }, body });
      if (!response.ok) throw new Error(response.status < 500 ? "Reload the page to see why." : "Try again.");
      byId("saving").textContent = unsaved > 1 ? "Saving…" : "Saved";
    } catch (error) {
      Object.assign(question, before);
      byId("saving").textContent = "Not saved";
      warn(`An answer was not saved. ${error instanceof TypeError ? "Check your connection and give it again." : error.message}`);
      show(Math.min(place, questions.indexOf(question)));
    }
    unsaved -= 1;
    if (form.hidden) show(place);
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const chosen = boxes.filter((box) => box.checked);
    if (!chosen.length) return warn("Choose at least one aspect, or Unclassifiable.");
    const lacking = shownMenus().find((menu) => !menu.value);
    if (lacking) return warn(`Say whether ${lacking.dataset.aspect} is a complaint or praise, both or neither.`);
    const question = questions[place];
    const before = { aspects: question.aspects, polarities: question.polarities };
    const polarities = Object.fromEntries(shownMenus().map((menu) => [menu.dataset.aspect, menu.value]));
    const answer = { aspects: chosen.map((box) => box.value).filter(Boolean), polarities };
    Object.assign(question, answer);
    unsaved += 1;
    byId("saving").textContent = "Saving…";
    saving = saving.then(() => send(question, answer, before));
    warn("");
    show(place + 1);
  });

  form.addEventListener("change", ({ target }) => {
    if (!boxes.includes(target)) return;
    for (const box of boxes) if ((box === unclassifiable) !== (target === unclassifiable)) box.checked = false;
    latestMenu = menus[boxes.indexOf(target)];
    showMenus();
  });

  document.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-move]");
    if (!button) return;
    show(place + Number(button.dataset.move));
    byId("text").focus({ preventScroll: true });
  });

  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.target.closest("details")) return;
    const box = boxes.find((one) => one.ariaKeyShortcuts === event.key.toLowerCase());
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (move) show(place + move);
    else if (form.hidden) return;
    else if (box) box.click();
    else if (menus.length && event.key in POLARITY_KEYS) setPolarity(POLARITY_KEYS[event.key]);
    else if (event.key === "Enter" && !event.target.closest("a, button")) form.requestSubmit();
    else return;
    event.preventDefault();
  });

  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
  show(comparing ? 0 : questions.length);
})();
