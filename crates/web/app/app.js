// Shows the page that the address names.

let leaving = new AbortController();

function route() {
  const task = location.hash.match(/^#\/tasks\/([\w-]+)$/);
  if (task) return taskView(task[1]);
  if (location.hash === "#/new") return { content: newCaseView() };
  return location.hash === "#/cluster" ? clusterView() : tasksView();
}

function navigate() {
  leaving.abort();
  leaving = new AbortController();
  for (const sheet of document.querySelectorAll("dialog")) sheet.close();
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === (location.hash || "#/") ? "page" : null;
  }
  const [main, { content, refresh }] = [document.querySelector("main"), route()];
  redraw(main, content);
  if (refresh) poll(leaving.signal, refresh).catch((error) => redraw(main, el("p.problem", {}, error.message)));
}

document.querySelector(".masthead").append(themeButton());
addEventListener("hashchange", navigate);
navigate();
