// Saving the figures of a page.

const PNG_WIDTH = 2160; // two journal columns at 300 dots per inch

function addSaveButtons(figure) {
  const image = figure.querySelector("img");
  const name = figure.dataset.name;
  const buttons = [button("Save as PNG", () => savePng(image, name))];
  if (image.src.startsWith("data:image/svg")) {
    buttons.unshift(button("Save as SVG", () => saveSvg(image, name)));
  }
  image.after(element("div", { className: "tools" }, ...buttons));
}

function saveSvg(image, name) {
  const bytes = Uint8Array.from(atob(image.src.split(",")[1]), (letter) => letter.charCodeAt(0));
  download(new Blob([bytes], { type: "image/svg+xml" }), `${name}.svg`);
}

function savePng(image, name) {
  const height = Math.round((PNG_WIDTH * image.naturalHeight) / image.naturalWidth);
  const canvas = element("canvas", { width: PNG_WIDTH, height });
  canvas.getContext("2d").drawImage(image, 0, 0, PNG_WIDTH, height);
  canvas.toBlob((blob) => download(blob, `${name}.png`));
}
