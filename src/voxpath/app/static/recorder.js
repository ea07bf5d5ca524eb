// Guided recording: a moment of silence, /a/ and sentences, as one WAV file.
const SILENCE_S = 2;
const METER_S = 0.1;
const LONGEST_S = 590;
const NOISY_DB = -50;
const QUIET_DB = -40;
const CLIPPING = 0.98;
const UNPROCESSED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };

const dialog = document.querySelector("dialog");
const steps = [...dialog.querySelectorAll("[data-step]")];

// The recording, or null if it was cancelled. Throws if there is no microphone to use.
export async function record() {
  const stream = await navigator.mediaDevices.getUserMedia({ audio: UNPROCESSED });
  const context = new AudioContext();
  try {
    await context.audioWorklet.addModule("/static/worklet.js");
    const capture = new AudioWorkletNode(context, "capture", { numberOfOutputs: 0 });
    context.createMediaStreamSource(stream).connect(capture);
    const blocks = await guide(capture.port, context.sampleRate, stream.getAudioTracks()[0]);
    return blocks && wav(blocks, context.sampleRate);
  } finally {
    stream.getTracks().forEach((track) => track.stop());
    context.close();
  }
}

function guide(port, rate, track) {
  const blocks = [];
  let step, loudestDb, stepStartS, warning = "", count = 0, recent = [];

  function show(number) {
    [step, loudestDb, stepStartS] = [number, -Infinity, count / rate];
    steps.forEach((each, index) => (each.hidden = index !== step));
    if (step === steps.length) dialog.close("done");
  }

  function advise() {
    const levelDb = 10 * Math.log10(recent.reduce((sum, x) => sum + x * x, 1e-12) / recent.length);
    dialog.querySelector("meter").value = levelDb;
    loudestDb = Math.max(loudestDb, levelDb);
    if (recent.some((x) => Math.abs(x) > CLIPPING)) {
      warning = "Too loud: the sound was clipped. Move back or turn the microphone down, and start again.";
    } else if (step === 0 && levelDb > NOISY_DB && count / rate > SILENCE_S / 2) {
      warning ||= "The room is noisy. Close doors and switch off fans if you can, and start again.";
    }
    const faint = step > 0 && loudestDb < QUIET_DB && count / rate - stepStartS > SILENCE_S;
    const advice = warning || (faint ? "Very quiet. Move closer, and check that the microphone is on." : "");
    const line = dialog.querySelector("#advice");
    if (line.textContent !== advice) line.textContent = advice;
    recent = [];
  }

  port.onmessage = ({ data }) => {
    blocks.push(data);
    count += data.length;
    recent.push(...data);
    if (recent.length >= METER_S * rate) advise();
    if (step === 0 && count / rate > SILENCE_S) show(1);
    if (count / rate > LONGEST_S) show(steps.length);
  };
  track.onended = () => show(steps.length); // unplugged: keep what there is
  dialog.querySelector("#next").onclick = () => show(step + 1);
  dialog.querySelector("#cancel").onclick = () => dialog.close();
  dialog.returnValue = "";
  show(0);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      port.onmessage = null;
      resolve(dialog.returnValue ? blocks : null);
    };
  });
}

// 32-bit float, so that the samples stay exactly as captured.
function wav(blocks, rate) {
  const size = blocks.reduce((sum, block) => sum + block.byteLength, 0);
  const [long, short] = [(...x) => new Uint32Array(x), (...x) => new Uint16Array(x)];
  const format = [short(3, 1), long(rate, 4 * rate), short(4, 32)];
  const parts = ["RIFF", long(36 + size), "WAVEfmt ", long(16), ...format, "data", long(size)];
  return new File([...parts, ...blocks], "recording.wav", { type: "audio/wav" });
}
