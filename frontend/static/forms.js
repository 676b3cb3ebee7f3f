// A form with data-api="METHOD /path" calls that REST route with the session's cookie.
//   data-then     where to go afterwards, with {field} filled from the answer; by default the page reloads
//   data-show     the field of the answer to show in the form's <output> instead; [data-refresh] parts are renewed
//   data-confirm  a question to ask first
//   data-first    a route to call before, with the fields that have data-first; its answer fills {field} in data-api
// A <select> can offer the value "(other)". It then sends the text field whose data-other-for holds the select's name.
(() => {
  const OTHER = "(other)";
  const listOf = (text, separator = /[,\n]/) => text.split(separator).map((part) => part.trim()).filter(Boolean);

  // The reverse of aspect_lines in frontend/fit_form.py.
  function aspectsOf(text) {
    const aspects = [];
    for (const line of listOf(text, "\n")) {
      const [, key, sentence] = line.match(/^(about|example):\s*(.*)$/i) ?? [];
      if (key && aspects.length) {
        if (sentence) aspects.at(-1)[key.toLowerCase()].push(sentence);
      } else {
        // The last colon before a space, since a name and a seed such as 10:30 may hold colons too.
        const [, name, seeds] = `${line} `.match(/^(.*): (.*)$/) ?? line.match(/^([^:]*):?(.*)$/);
        aspects.push({ name: name.trim(), seeds: listOf(seeds), about: [], example: [] });
      }
    }
    return Object.fromEntries(aspects.map(({ name, seeds, about, example }) => {
      if (about.length || example.length) return [name, { about: about.join(" "), seeds, examples: example }];
      return [name, seeds.length ? seeds : listOf(name)];
    }));
  }

  function pair(text) {
    const [name, ...rest] = text.split("=");
    return [name.trim(), rest.join("=").trim()];
  }

  function otherValue(select) {
    const value = valueOf(select.form.querySelector(`[data-other-for="${select.name}"]`));
    if (value === undefined) throw new Error(`“${select.ariaLabel}” is set to “${select.selectedOptions[0].text}”, but that field is empty. Fill it in, or choose something else.`);
    return value;
  }

  function valueOf(input) {
    if (input.type === "select-one" && input.value === OTHER && input.form.querySelector(`[data-other-for="${input.name}"]`)) return otherValue(input);
    if (input.type === "file") return input.files[0];
    if (input.type === "checkbox" && !input.name.endsWith("[]")) return input.checked;
    if (input.type === "checkbox" || input.type === "radio") {
      if (!input.checked) return undefined;
    }
    if (input.dataset.type === "list") return listOf(input.value);
    if (input.value.trim() === "") return undefined;
    if (input.dataset.type === "lines") return listOf(input.value, "\n");
    if (input.dataset.type === "aspects") return aspectsOf(input.value);
    if (input.dataset.type === "pairs") return Object.fromEntries(listOf(input.value).map(pair));
    if (input.dataset.type === "number" && /^\d+$/.test(input.value)) return Number(input.value);
    if (input.dataset.type === "json") return JSON.parse(input.value);
    return ["number", "range"].includes(input.type) ? Number(input.value) : input.value;
  }

  function bodyOf(inputs) {
    const body = Object.create(null);
    for (const input of inputs) {
      const value = valueOf(input);
      // Boxes of which none is ticked are an empty list. Left out, they would mean the route's default.
      if (value === undefined && input.type !== "checkbox") continue;
      const path = input.name.replace(/\[]$/, "").split(".");
      const name = path.pop();
      const parent = path.reduce((object, key) => (object[key] ??= Object.create(null)), body);
      if (input.name.endsWith("[]")) (parent[name] ??= []).push(...(value === undefined ? [] : [value]));
      else parent[name] = value;
    }
    if (!inputs.some((input) => input.type === "file")) return JSON.stringify(body);
    const parts = new FormData();
    for (const [name, values] of Object.entries(body)) {
      for (const value of [values].flat()) parts.append(name, typeof value === "object" && !(value instanceof File) ? JSON.stringify(value) : value);
    }
    return parts;
  }

  // Unlike fetch, XMLHttpRequest tells how far an upload has come.
  function call(route, inputs, bar) {
    const [method, url] = route.split(" ");
    const body = method === "DELETE" ? null : bodyOf(inputs);
    return new Promise((resolve, reject) => {
      const request = new XMLHttpRequest();
      request.open(method, url);
      request.responseType = "json";
      request.setRequestHeader("X-CSRF-Token", document.querySelector("meta[name=csrf-token]").content);
      if (typeof body === "string") request.setRequestHeader("Content-Type", "application/json");
      if (bar) request.upload.onprogress = (sent) => Object.assign(bar, { hidden: false, value: sent.loaded / sent.total });
      request.onerror = () => reject(whystars.unanswered);
      request.onload = () => {
        if (request.status < 400) resolve(request.response ?? {});
        else if (request.status === 401) whystars.signIn();
        else reject({ detail: `The server answered ${request.status}. Try again.`, ...request.response });
      };
      request.send(body);
    });
  }

  const fill = (pattern, answer) => pattern.replace(/{(\w+)}/g, (all, name) => (name in answer ? encodeURIComponent(answer[name]) : all));
  const firstAnswers = new WeakMap(); // A second try must not repeat the first call.

  // A secret is shown once, so an earlier one stays on the page, under the name that it was made for.
  function showSecret(form, secret) {
    const output = form.querySelector("output");
    const typed = [...form.querySelectorAll("input:is([type=text], [type=url])")];
    if (output.textContent && form.querySelector("input, select")) {
      const earlier = Object.assign(document.createElement("p"), { className: "secret", textContent: output.textContent });
      output.after(earlier);
      earlier.dataset.name = output.dataset.name;
    }
    output.classList.add("secret");
    output.dataset.name = typed[0]?.value ?? "";
    output.textContent = secret.startsWith("/") ? location.origin + secret : secret;
    output.scrollIntoView({ block: "nearest" });
    for (const input of typed) input.value = input.defaultValue;
  }

  async function submit(form, submitter) {
    const { api, first, then, show } = form.dataset;
    const inputs = [...form.elements].filter((input) => input.name && !input.disabled && (input.type !== "submit" || input === submitter));
    if (first && !firstAnswers.has(form)) firstAnswers.set(form, await call(first, inputs.filter((input) => "first" in input.dataset)));
    const route = fill(api, firstAnswers.get(form) ?? {});
    const answer = await call(route, inputs.filter((input) => !("first" in input.dataset)), form.querySelector("progress"));
    if (show) {
      showSecret(form, answer[show]);
      await whystars.refresh();
      form.ariaBusy = null;
    } else if (then) location.assign(fill(then, answer));
    else await whystars.reload(form);
  }

  document.addEventListener("submit", async (event) => {
    const form = event.target;
    if (!form.dataset.api) return;
    event.preventDefault();
    if (form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
    whystars.clearProblems(form);
    form.ariaBusy = "true";
    try {
      await submit(form, event.submitter);
    } catch (error) {
      whystars.showProblem(form, error instanceof Error ? { detail: error.message } : error);
      form.ariaBusy = null;
    }
  });

  // A quick answer can arrive between the two clicks of a double click.
  document.addEventListener("click", (event) => event.detail > 1 && event.target.closest("form[data-api] button:not([type=button])") && event.preventDefault());

  // A form stays busy until the next page shows, so that a double click starts one job. The Back button must unlock it.
  addEventListener("pageshow", ({ persisted }) => persisted && document.querySelector("form[aria-busy]") && location.reload());

  document.addEventListener("input", ({ target }) => {
    if (target.dataset.otherFor && target.value.trim()) target.form.elements[target.dataset.otherFor].value = OTHER;
  });

  document.addEventListener("change", ({ target }) => {
    if (target.type === "file" && target.closest(".drop") && target.files.length) {
      const { name } = target.files[0];
      target.closest(".drop").querySelector("strong").textContent = name;
      const title = target.form.querySelector("input[data-first]");
      if (title && !title.value) title.value = name.replace(/(\.\w{2,7})+$/, "");
    }
  });
})();
