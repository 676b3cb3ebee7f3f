// Follows each [data-job], and renews the page when one ends or asks a question.
// While anything is [data-pending], the page's [data-refresh] parts are renewed every few seconds.
(() => {
  const followed = new WeakSet();

  function timeLeft(seconds) {
    if (seconds === null) return "";
    return seconds < 90 ? `about ${Math.max(Math.ceil(seconds / 5), 1) * 5} seconds left` : `about ${Math.round(seconds / 60)} minutes left`;
  }

  const idle = () => (performance.now() > 20_000 ? "Another job is ahead of it, or no worker is running." : "");

  async function poll(box) {
    if (!box.isConnected) return;
    const answer = await whystars.get(`/api/v1/jobs/${box.dataset.job}`).catch(() => null);
    if (!answer || answer.status >= 500) {
      box.querySelector("[data-stage]").textContent = "The server is not answering. Trying again…";
      return setTimeout(poll, 3000, box);
    }
    const job = await answer.json();
    if (!["queued", "running"].includes(job.status)) return whystars.reload().catch(() => setTimeout(poll, 3000, box));
    const queued = job.status === "queued";
    const wait = queued && job.stage?.startsWith("Waiting for the encoder") ? job.stage : null;
    box.querySelector("progress").value = job.progress;
    box.querySelector("[data-stage]").textContent = queued ? (wait ?? "Waiting for a free worker") : (job.stage ?? "Starting");
    box.querySelector("[data-left]").textContent = queued ? (wait ? "" : idle()) : [`${Math.floor(100 * job.progress)}%`, timeLeft(job.seconds_left)].filter(Boolean).join(", ");
    setTimeout(poll, document.hidden ? 3000 : 500, box);
  }

  let timer;
  function follow() {
    for (const box of document.querySelectorAll("[data-job]")) {
      if (!followed.has(box)) poll(box);
      followed.add(box);
    }
    clearTimeout(timer);
    if (document.querySelector("[data-pending]")) timer = setTimeout(() => whystars.refresh().catch(follow), 2000);
  }

  document.addEventListener("renewed", follow);
  follow();
})();
