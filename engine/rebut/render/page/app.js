// The page as an MCP App: JSON-RPC with the host, over `postMessage`.

const main = document.querySelector("main");
const send = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");

function adopt(context) {
  if (context?.theme) document.documentElement.style.colorScheme = context.theme;
}

// The server escaped the view when it made it. A result without one still has its verdict.
function showResult({ _meta: meta, structuredContent: report }) {
  if (meta?.["rebut/view"]) main.innerHTML = meta["rebut/view"];
  else main.textContent = report ? `${report.verdict}: ${report.summary}` : "There is no report.";
  start();
}

const handlers = new Map([
  ["ui/notifications/tool-result", showResult],
  ["ui/notifications/tool-cancelled", () => (main.textContent = "Cancelled. Nothing was decided.")],
  ["ui/notifications/host-context-changed", adopt],
  ["ui/resource-teardown", () => {}],
  ["ping", () => {}],
]);

function begin({ hostContext }) {
  adopt(hostContext);
  send({ method: "ui/notifications/initialized", params: {} });
  const tell = () => send({ method: "ui/notifications/size-changed", params: { height: main.offsetHeight } });
  new ResizeObserver(tell).observe(main);
}

addEventListener("message", ({ source, data }) => {
  if (source !== parent || data?.jsonrpc !== "2.0") return;
  const { id, method, params, result } = data;
  if (!method) return result && begin(result);
  handlers.get(method)?.(params);
  if (id === undefined) return;
  send(handlers.has(method) ? { id, result: {} } : { id, error: { code: -32601, message: "Method not found" } });
});

const appInfo = { name: "rebut", version: main.dataset.version };
send({ id: 1, method: "ui/initialize", params: { appInfo, appCapabilities: {}, protocolVersion: "2026-01-26" } });
