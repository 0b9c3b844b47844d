// Joins a conversation by voice. `base` is the server's URL, and `id` and `token` are from starting the conversation.
export async function startCall({ base = "", id, token, onEnd = () => {} }) {
  if (!navigator.mediaDevices) throw new Error("The microphone needs a page on https or on localhost.");
  const microphone = await navigator.mediaDevices.getUserMedia({ audio: { echoCancellation: true } });
  const peer = new RTCPeerConnection();
  const speaker = Object.assign(new Audio(), { autoplay: true });

  function stop() {
    if (peer.signalingState === "closed") return;
    microphone.getTracks().forEach((track) => track.stop());
    peer.close();
    removeEventListener("pagehide", stop);
    onEnd();
  }

  peer.addTrack(microphone.getAudioTracks()[0], microphone);
  peer.createDataChannel("line").onclose = stop; // which is how the server's hanging up shows at once
  peer.ontrack = ({ track }) => (speaker.srcObject = new MediaStream([track]));
  peer.onconnectionstatechange = () => peer.connectionState === "failed" && stop();
  addEventListener("pagehide", stop);
  try {
    await peer.setLocalDescription();
    const response = await fetch(`${base}/conversations/${encodeURIComponent(id)}/voice`, {
      method: "POST",
      headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
      body: JSON.stringify({ sdp: peer.localDescription.sdp }),
    });
    const { sdp, detail } = await response.json();
    if (!response.ok) throw new Error(detail);
    if (!sdp.includes("a=candidate:")) throw new Error("WebRTC needs the server to be on a network, even a local one.");
    await peer.setRemoteDescription({ type: "answer", sdp });
  } catch (error) {
    stop();
    throw error;
  }
  return { stop, peer };
}
