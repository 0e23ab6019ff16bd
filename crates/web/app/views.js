// The pages that follow the coordinator. Each gives its content, and a function that refreshes it.

function taskLink({ id, case: name }) {
  return el("a", { href: `#/tasks/${id}`, "data-key": id }, name || id);
}

function taskRow(task) {
  const when = new Date(task.created * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return el(
    "li.task",
    {},
    outcomeBadge(task.state),
    el("div", {}, el("p", {}, taskLink(task), " ", el("span.muted", {}, task.symptom)), task.cause && el("p", {}, task.cause)),
    el("span.aside", {}, when),
  );
}

function tasksView() {
  let page = "";
  const list = el("div");
  const turn = (to) => () => {
    page = to;
    refresh().catch(() => {}); // The next poll reports a coordinator that is away.
  };
  const search = el("input", { type: "search", "aria-label": "Search tasks", placeholder: "Search by case, symptom or cause", oninput: turn("") });
  const draw = onChange(({ tasks, next, query }) => {
    const none = query ? "No task matches." : ["No tasks yet. ", el("a", { href: "#/new" }, "Paste a case"), " to begin."];
    redraw(
      list,
      tasks.length > 0 ? el("ul.panel.tasks", {}, tasks.map(taskRow)) : el("p.panel.muted", {}, none),
      el("div.actions", {}, page && action("Newest", turn("")), next && action("Older", turn(next))),
    );
  });
  const refresh = async () => {
    const query = search.value;
    const listed = await api(`tasks?${new URLSearchParams({ search: query, page })}`);
    if (query === search.value) draw({ ...listed, query });
  };
  return { content: [el("div.heading", {}, el("h1", {}, "Tasks"), search), list], refresh };
}

function taskView(id) {
  const view = new ReportView(new Steering(id));
  const [activity, holder] = [el("p.activity", { role: "status", hidden: true }), el("div")];
  let shown;
  const refresh = async () => {
    const task = await api(`tasks/${id}`);
    const jobs = task.jobs.map(({ role, worker }) => (worker ? `${role} on ${worker}` : `${role} (queued)`));
    activity.textContent = task.waiting ? `Waiting: ${task.waiting}` : `At work: ${jobs.join(", ")}`;
    activity.hidden = task.state !== "running";
    if (task.log_length === shown) return;
    view.show(await api(`tasks/${id}/page`));
    if (shown === undefined) holder.append(view.element);
    shown = task.log_length;
  };
  return { content: [activity, holder], refresh };
}

const AGREEMENTS = { agree: "✓ agree", syncing: "… catching up", diverged: "! diverged" };

/** Workers that serve the same roles under the same labels are one pool. */
function pools(workers) {
  const byKind = new Map();
  for (const worker of workers) {
    const labels = Object.entries(worker.labels).map((pair) => pair.join("=")).sort();
    const name = [[...worker.roles].sort().join(", ") || "every role", ...labels].join(" · ");
    byKind.set(name, [...(byKind.get(name) ?? []), worker]);
  }
  return [...byKind];
}

function clusterPanels({ leader, epoch, version, running, workers, queues, tasks }) {
  const panel = (title, columns, rows, none) =>
    el("section.panel", {}, el("h2", {}, title), rows.length > 0 ? table(columns, rows) : el("p.muted", {}, none));
  const load = (members) => {
    const [busy, slots] = ["busy", "slots"].map((key) => members.reduce((sum, worker) => sum + worker[key], 0));
    return [meter(busy / Math.max(1, slots)), ` ${busy} of ${slots}`];
  };
  const replica = ({ node, digest, lag }) => el("p", {}, `${node} `, el("code", {}, shortId(digest)), lag > 0 && ` ${lag} behind`);
  const byPool = pools(workers);
  const workerRows = byPool.flatMap(([pool, members]) =>
    members.map((worker) => [worker.name, pool, load([worker]), worker.draining ? "draining" : "ready"]),
  );
  const noWorker = "No worker is connected. Start one with inquest worker.";
  return [
    el("p.muted", {}, `Led by ${leader}, epoch ${epoch}, version ${version}. Tasks running: ${running}.`),
    panel("Pools", ["Serves", "Workers", "Busy slots"], byPool.map(([pool, members]) => [pool, members.length, load(members)]), noWorker),
    workers.length > 0 && panel("Workers", ["Name", "Pool", "Busy slots", "State"], workerRows),
    panel("Queues", ["Role", "Queued", "Running", "Held up by"], queues.map((it) => [it.role, it.queued, it.running, it.waiting]), "No job is queued or running."),
    panel("Replicas", ["Task", "State", "Digests"], tasks.map((it) => [taskLink(it), AGREEMENTS[it.agreement], it.replicas.map(replica)]), "No task is running."),
  ];
}

function clusterView() {
  const panels = el("div");
  const draw = onChange((status) => redraw(panels, clusterPanels(status)));
  return { content: [el("h1", {}, "Cluster"), panels], refresh: async () => draw(await api("cluster")) };
}
