// What the other scripts share: bringing the page up to date, and signing in again, without losing what was typed.
const whystars = (() => {
  const address = () => location.pathname + location.search;

  // Each element under a key that finds it again in a fresh copy of the page.
  function keyed(root, selector, nameOf) {
    const found = new Map();
    for (const element of root.querySelectorAll(selector)) {
      let key = nameOf(element);
      while (found.has(key)) key += "+";
      found.set(key, element);
    }
    return found;
  }

  const formName = (form) => form.dataset.api ?? form.getAttribute("action") ?? "";
  const isBox = (control) => ["checkbox", "radio"].includes(control.type);
  const controls = (root = document) =>
    keyed(root, "form :is(input:not([type=hidden]), select, textarea)", (one) => `${formName(one.form)} ${one.name} ${isBox(one) ? one.value : ""}`);
  const folds = (root = document) => keyed(root, "details", (one) => one.querySelector("summary").textContent);

  function isEdited(control) {
    if (isBox(control)) return control.checked !== control.defaultChecked;
    if (!control.options) return control.value !== control.defaultValue;
    return control.selectedIndex !== Math.max([...control.options].findIndex((option) => option.defaultSelected), 0) && control.length > 0;
  }

  const edited = () => [...controls()].filter(([, control]) => isEdited(control));

  function unfold(element) {
    for (let fold = element.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  }

  // The session has ended. What was typed waits in this tab until the page is back, but for what may be a secret.
  function signIn() {
    const typed = edited().filter(([, control]) => !control.matches("[type=file], [type=password], [type=url], [data-secret]"));
    const values = typed.map(([key, control]) => [key, isBox(control) ? control.checked : control.value]);
    sessionStorage.setItem(`draft ${address()}`, JSON.stringify(values));
    location.assign(`/sign-in?${new URLSearchParams({ next: address() })}`);
    return new Promise(() => {}); // Whoever waits for the answer has nothing more to do.
  }

  function restoreDraft() {
    const values = JSON.parse(sessionStorage.getItem(`draft ${address()}`)) ?? [];
    sessionStorage.removeItem(`draft ${address()}`);
    for (const [key, value] of values) {
      const control = controls().get(key);
      if (!control) continue;
      control[isBox(control) ? "checked" : "value"] = value;
      unfold(control);
    }
  }

  async function get(url, accept = "application/json") {
    const answer = await fetch(url, { headers: { Accept: accept } });
    return answer.status === 401 || new URL(answer.url).pathname === "/sign-in" ? signIn() : answer;
  }

  const parse = async (answer) => new DOMParser().parseFromString(await answer.text(), "text/html");

  // Put `fresh` in the place of `old`. Edited controls, forms that are sending or show a secret, and the focus move over.
  function swap(old, fresh) {
    const focused = document.activeElement;
    const [newControls, newFolds, newForms] = [controls(fresh), folds(fresh), keyed(fresh, "form", formName)];
    for (const [key, fold] of folds(old)) if (fold.open && newFolds.has(key)) newFolds.get(key).open = true;
    for (const [key, form] of keyed(old, "form", formName)) {
      if (form.ariaBusy || form.querySelector(".secret, .drop input:valid")) newForms.get(key)?.replaceWith(form);
    }
    for (const [key, control] of controls(old)) if (isEdited(control) || control === focused) newControls.get(key)?.replaceWith(control);
    old.replaceWith(fresh);
    focused?.focus({ preventScroll: true });
  }

  // Renew each [data-refresh] part.
  async function refresh() {
    const page = await parse(await get(address(), "text/html"));
    for (const part of document.querySelectorAll("[data-refresh]")) {
      const fresh = page.getElementById(part.id);
      if (fresh && !fresh.isEqualNode(part)) swap(part, fresh);
    }
    document.dispatchEvent(new Event("renewed"));
  }

  // Reload, unless that would wipe a half-filled form or a secret that is shown once. The page is then renewed in place.
  async function reload(sentForm) {
    const isWorthKeeping = edited().some(([, { form }]) => form !== sentForm) || document.querySelector(".secret");
    if (!isWorthKeeping) return location.reload();
    const answer = await get(address(), "text/html");
    const page = await parse(answer);
    if (answer.redirected || !page.querySelector(".shell")) return location.reload();
    if (sentForm) Object.assign(sentForm, { ariaBusy: null }).reset();
    document.title = page.title;
    swap(document.querySelector(".shell"), page.querySelector(".shell"));
    document.dispatchEvent(new Event("renewed"));
  }

  restoreDraft();
  return { get, parse, refresh, reload, signIn, unfold };
})();
