// Shows why a form was refused: beside the field at fault where that is known, and otherwise at the form's end.
(() => {
  let made = 0;

  function clearProblems(form) {
    for (const message of form.querySelectorAll("[data-problem]")) message.remove();
    for (const control of form.querySelectorAll("[aria-invalid]")) unmark(control);
  }

  function unmark(control) {
    document.getElementById(control.getAttribute("aria-describedby"))?.remove();
    for (const name of ["aria-invalid", "aria-describedby"]) control.removeAttribute(name);
  }

  // A menu that is set to "(other)" sends the text of another field.
  const typedIn = (control) => (control?.value === "(other)" && control.form.querySelector(`[data-other-for="${control.name}"]`)) || control;
  const shownControls = (form) => [...form.querySelectorAll("input:not([type=hidden]), select, textarea")];

  // The fault may lie within a field's value, as aspects.pool.seeds does within aspects.
  function controlNamed(form, field) {
    return typedIn(shownControls(form).find(({ name }) => name && `${field}.`.startsWith(`${name.replace("[]", "")}.`)));
  }

  // Most other messages repeat the value that they refuse: text in quotes, and a date or a number as it is.
  function controlQuoted(form, message) {
    const words = message.split(/[,.]?(?:\s|$)/);
    const quoted = shownControls(form).filter(({ type, value }) => {
      if (!value.trim() || ["checkbox", "radio"].includes(type)) return false;
      return ["date", "number"].includes(type) ? words.includes(value) : ["'", '"', "“"].some((mark) => message.includes(mark + value.trim() + mark.replace("“", "”")));
    });
    return quoted.length === 1 || quoted.every(({ type }) => type === "date") ? quoted[0] : undefined;
  }

  function say(form, control, text) {
    const message = Object.assign(document.createElement("p"), { id: `problem-${++made}`, role: "alert", textContent: text });
    message.dataset.problem = "";
    const field = control?.closest(".field");
    if (field) whystars.unfold(field);
    if (field?.checkVisibility()) {
      message.className = "problem";
      control.ariaLabel ??= field.firstChild.textContent.trim(); // Or the message, being in the label, would join its name.
      control.setAttribute("aria-invalid", "true");
      control.setAttribute("aria-describedby", message.id);
      control.after(message);
    } else {
      message.className = "notice bad";
      form.append(message);
    }
    return message;
  }

  // `problem` is the server's answer: a `detail`, and perhaps `errors` with a message for each field.
  function showProblem(form, { detail, errors = [] }) {
    const placed = errors.map(({ field, message }) => [controlNamed(form, field), message]);
    const isPlaced = placed.length && placed.every(([control]) => control?.closest(".field"));
    const [first] = (isPlaced ? placed : [[controlQuoted(form, detail), detail]]).map(([control, text]) => say(form, control, text));
    form.querySelector("[aria-invalid]")?.focus({ preventScroll: true });
    first.scrollIntoView({ block: "nearest" });
  }

  document.addEventListener("input", ({ target }) => target.ariaInvalid && unmark(target));

  // The page's own address was refused, and this form holds what was in it.
  for (const form of document.querySelectorAll("form[data-refused]")) showProblem(form, { detail: form.dataset.refused });

  const unanswered = { detail: "The server did not answer. Check that whystars is running, then try again." };
  Object.assign(whystars, { clearProblems, showProblem, unanswered });
})();
