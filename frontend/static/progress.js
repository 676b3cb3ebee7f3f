// Follows each [data-job], and reloads the page when one ends or asks a question.
for (const box of document.querySelectorAll("[data-job]")) {
  function timeLeft(seconds) {
    if (seconds === null) return "";
    return seconds < 90 ? `about ${Math.max(Math.ceil(seconds / 5), 1) * 5} seconds left` : `about ${Math.round(seconds / 60)} minutes left`;
  }

  const idle = () => (performance.now() > 20_000 ? "Another job is ahead of it, or no worker is running." : "");

  async function poll() {
    const answer = await fetch(`/api/v1/jobs/${box.dataset.job}`).catch(() => null);
    if (!answer || answer.status >= 500) {
      box.querySelector("[data-stage]").textContent = "The server is not answering. Trying again…";
      return setTimeout(poll, 3000);
    }
    const job = await answer.json();
    if (!["queued", "running"].includes(job.status)) return location.reload();
    const queued = job.status === "queued";
    const wait = queued && job.stage?.startsWith("Waiting for the encoder") ? job.stage : null;
    box.querySelector("progress").value = job.progress;
    box.querySelector("[data-stage]").textContent = queued ? (wait ?? "Waiting for a free worker") : (job.stage ?? "Starting");
    box.querySelector("[data-left]").textContent = queued ? (wait ? "" : idle()) : [`${Math.floor(100 * job.progress)}%`, timeLeft(job.seconds_left)].filter(Boolean).join(", ");
    setTimeout(poll, document.hidden ? 3000 : 500);
  }

  poll();
}
