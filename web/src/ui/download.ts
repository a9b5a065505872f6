import type { Flow } from "../api/flow";

export function download(address: string, fileName = "") {
  Object.assign(document.createElement("a"), { href: address, download: fileName }).click();
}

export function downloadText(fileName: string, text: string) {
  const address = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  download(address, fileName);
  // The browser reads it some time after the click.
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

export function exportFlow(name: string, flow: Flow) {
  downloadText(`${name}.flow.json`, `${JSON.stringify(flow, null, 2)}\n`);
}
