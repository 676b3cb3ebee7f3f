// Forms that choose what a page shows. Their values go into the address.
//   data-auto     on a form: it is sent as soon as something is picked. Typing and the arrow keys wait for Enter
//   data-suggest  on a field with a <datalist>: a route that gives the values which match what was typed, as ?q=
(() => {
  function addressOf(form, submitter) {
    const url = new URL(form.getAttribute("action") ?? location.pathname, location);
    const values = new URLSearchParams(new FormData(form, submitter));
    url.search = new URLSearchParams([...values].filter(([, value]) => value !== ""));
    return url;
  }

  // A control that reloads the page keeps the focus and its place on the screen.
  const resumable = () => [...document.querySelectorAll("main form:not([data-api]) :is(input:not([type=hidden]), select, button)")];
  const nameOf = (control) => `${control.type} ${control.name || control.textContent}`;

  function rememberPlace(form) {
    const name = form.contains(document.activeElement) ? nameOf(document.activeElement) : null;
    sessionStorage.setItem("resume", JSON.stringify({ path: location.pathname, name, top: scrollY }));
  }

  const resume = JSON.parse(sessionStorage.getItem("resume"));
  sessionStorage.removeItem("resume");
  if (resume?.path === location.pathname) {
    resumable().find((control) => nameOf(control) === resume.name)?.focus({ preventScroll: true });
    scrollTo(0, resume.top);
  }

  // The address is tried first, so that a refusal shows in the form and does not replace the page.
  // The server caches reports, so the second request costs little.
  let latest;
  document.addEventListener("submit", async (event) => {
    const form = event.target;
    if (event.defaultPrevented || form.dataset.api || (form.getAttribute("method") ?? "get") !== "get") return;
    event.preventDefault();
    const url = (latest = addressOf(form, event.submitter));
    whystars.clearProblems(form);
    form.ariaBusy = "true";
    const problem = await whystars.get(url).then((answer) => (answer.ok ? null : answer.json())).catch(() => whystars.unanswered);
    form.ariaBusy = null;
    if (url !== latest) return;
    if (problem) return whystars.showProblem(form, problem);
    rememberPlace(form);
    location.assign(url);
  });

  const isAuto = (control) => control.form && "auto" in control.form.dataset;
  const isTyped = (control) => control.matches("textarea, input:not([type=checkbox], [type=radio], [type=file])");

  function offerToApply(form) {
    if (!form.querySelector("button:not([type=button])")) form.append(Object.assign(document.createElement("button"), { textContent: "Apply" }));
  }

  // In a closed menu, each arrow or letter changes the value at once, on the way to the one that is wanted.
  let isStepping = false;
  for (const type of ["keydown", "keypress"]) {
    document.addEventListener(type, (event) => {
      const { target, key } = event;
      if (!isAuto(target)) return;
      isStepping = !["Enter", " "].includes(key);
      setTimeout(() => (isStepping = false));
      if (key === "Enter" && "stepped" in target.dataset) {
        event.preventDefault();
        target.form.requestSubmit();
      }
    });
  }

  document.addEventListener("change", ({ target }) => {
    if (!isAuto(target) || isTyped(target)) return;
    if (!isStepping) return target.form.requestSubmit();
    target.dataset.stepped = "";
    offerToApply(target.form);
  });

  let pause;
  async function suggest(input) {
    const [typed, url] = [input.value, new URL(input.dataset.suggest, location)];
    url.searchParams.set("q", typed);
    const found = await whystars.get(url).then((answer) => answer.json()).catch(() => ({}));
    if (input.value === typed && found.values) input.list.replaceChildren(...found.values.map(({ value }) => new Option("", value)));
  }

  document.addEventListener("input", ({ target, inputType }) => {
    if (!isTyped(target)) return;
    const wasPicked = target.list && [undefined, "insertReplacementText"].includes(inputType);
    if (isAuto(target)) (wasPicked ? target.form.requestSubmit() : offerToApply(target.form));
    clearTimeout(pause);
    if (target.dataset.suggest && !wasPicked) pause = setTimeout(suggest, 150, target);
  });
})();
