"""Real tables in many columns, made from Debian's packages and public models.

`apt install dataset-fashion-mnist wordnet-base dict-gcide` gives the sources, and the models come
from Hugging Face. Each function returns a seeded choice of rows, as float32.
"""

import gzip
from functools import wraps
from pathlib import Path

import numpy as np
from harness import WORK

SHARE = Path("/usr/share")
SOURCES = {
    "fashion": SHARE / "datasets/fashion-mnist/train-images-idx3-ubyte.gz",
    "glosses": SHARE / "wordnet/data.noun",
    "dictionary": SHARE / "dictd/gcide.dict.dz",
}


def sampled(make):
    """Make the whole table once and store it. Each call then picks some of its rows."""

    @wraps(make)
    def sample(rng, rows, width):
        path = WORK / f"{make.__name__}.npy"
        if not path.exists():
            draft = path.with_name(f"draft-{path.name}")
            np.save(draft, make())
            draft.rename(path)
        table = np.load(path, mmap_mode="r")
        return table[rng.choice(len(table), rows, replace=False), :width]

    return sample


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@sampled
def fashion():
    """60,000 pictures of clothes, of 784 pixels (Fashion-MNIST: Xiao, Rasul and Vollgraf 2017)."""
    pixels = np.frombuffer(gzip.decompress(SOURCES["fashion"].read_bytes()), np.uint8, offset=16)
    return pixels.reshape(-1, 784).astype(np.float32)


@sampled
def glosses():
    """117,659 definitions from WordNet, as sentence embeddings of 384 numbers."""
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    model = "Xenova/all-MiniLM-L6-v2"
    tokenizer = Tokenizer.from_file(hf_hub_download(model, "tokenizer.json"))
    tokenizer.enable_padding()
    tokenizer.enable_truncation(64)
    session = onnxruntime.InferenceSession(hf_hub_download(model, "onnx/model.onnx"))
    texts = []
    for path in sorted(SOURCES["glosses"].parent.glob("data.*")):
        entries = (line for line in path.read_text().splitlines() if line[0].isdigit())
        texts += [entry.partition("|")[2].strip() for entry in entries]
    texts.sort(key=len)  # So that little is padding.
    vectors = []
    for start in range(0, len(texts), 64):
        batch = tokenizer.encode_batch(texts[start : start + 64])
        ids = np.array([text.ids for text in batch])
        mask = np.array([text.attention_mask for text in batch])
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0}
        vectors.append((session.run(None, inputs)[0] * mask[..., None]).sum(axis=1))
    return unit(np.concatenate(vectors)).astype(np.float32)


@sampled
def dictionary():
    """The lines of Webster's 1913 dictionary, each the sum of its tokens' vectors at length 1.

    Lines are broken at 36 characters, which makes over a million different ones.
    """
    import textwrap

    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file
    from scipy.sparse import csr_array
    from tokenizers import Tokenizer

    model = "sentence-transformers/all-MiniLM-L6-v2"
    tokenizer = Tokenizer.from_file(hf_hub_download(model, "tokenizer.json"))
    tokenizer.no_padding()
    weights = load_file(hf_hub_download(model, "model.safetensors"))
    token_vectors = weights["embeddings.word_embeddings.weight"]
    text = gzip.decompress(SOURCES["dictionary"].read_bytes()).decode("latin-1")
    parts = {part for line in text.splitlines() for part in textwrap.wrap(line.strip(), 36)}
    lines = sorted(parts)
    tokens = [line.ids for line in tokenizer.encode_batch(lines, add_special_tokens=False)]
    tokens = list(filter(None, tokens))
    offsets = np.cumsum([0, *map(len, tokens)])
    counts = np.ones(offsets[-1], np.float32), np.concatenate(tokens), offsets
    return unit(csr_array(counts, (len(tokens), len(token_vectors))) @ token_vectors)
