"use strict";
const DPI = 300, CSS_DPI = 96;
const DPI_CHUNK = "AAAACXBIWXMAAC4jAAAuIwF4pT92"; // PNG's pHYs chunk for 300 dpi, which a canvas leaves out

function asPng(image) {
  const canvas = document.createElement("canvas");
  canvas.width = Math.round((image.naturalWidth * DPI) / CSS_DPI);
  canvas.height = Math.round((image.naturalHeight * DPI) / CSS_DPI);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  const [start, data] = canvas.toDataURL("image/png").split(",");
  const png = atob(data), header = 33;
  return `${start},${btoa(png.slice(0, header) + atob(DPI_CHUNK) + png.slice(header))}`;
}

for (const button of document.querySelectorAll("button[data-save]")) {
  button.addEventListener("click", () => {
    const figure = button.closest("figure");
    const image = figure.querySelector("img");
    const link = document.createElement("a");
    link.download = `${figure.dataset.name}.${button.dataset.save}`;
    link.href = button.dataset.save === "png" ? asPng(image) : image.src;
    link.click();
  });
}

// A chooser shows the elements whose `data-view` is its value.
for (const chooser of document.querySelectorAll(".chooser select")) {
  const show = () => {
    for (const part of document.querySelectorAll("[data-view]")) part.hidden = part.dataset.view !== chooser.value;
  };
  chooser.addEventListener("change", show);
  window.addEventListener("pageshow", show);
  show();
}
