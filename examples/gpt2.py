"""Put DistilGPT2's published weights into our layers, and let it continue a text."""

import argparse
from typing import Any

import torch
from torch import Tensor

import scratchdl as sd
from scratchdl import layers

NAME = "distilbert/distilgpt2"


def download() -> tuple[Any, Any]:
    """Hugging Face's model and its tokenizer. They are kept after the first time."""
    try:
        from transformers import AutoTokenizer, GPT2LMHeadModel
    except ImportError:
        raise SystemExit(
            "This example needs Hugging Face's library. To install it, run: "
            'pip install "transformers>=5,<6"'
        ) from None
    try:
        published = GPT2LMHeadModel.from_pretrained(NAME)
        return published, AutoTokenizer.from_pretrained(NAME)
    except OSError as error:
        raise SystemExit(
            f"Could not get {NAME}. The first run needs the internet, to download "
            f"about 350 MB.\n{error}"
        ) from None


def from_published(published: Any) -> sd.Sequential:
    """The same network in our layers. It shares the weights' memory."""
    config, gpt = published.config, published.transformer
    d, k = config.n_embd, config.vocab_size

    def norm(source: Any) -> layers.LayerNorm:
        layer = layers.LayerNorm(d, source.eps)
        layer.weight, layer.bias = source.weight.detach(), source.bias.detach()
        return layer

    def linear(source: Any) -> layers.Linear:
        layer = layers.Linear(*source.weight.shape)  # GPT-2 stores (inputs, units)
        layer.weight, layer.bias = source.weight.detach().T, source.bias.detach()
        return layer

    def block(source: Any) -> list[layers.Layer]:
        attention = layers.SelfAttention(d, config.n_head, causal=True)
        attention.in_proj = linear(source.attn.c_attn)
        attention.out_proj = linear(source.attn.c_proj)
        up, down = linear(source.mlp.c_fc), linear(source.mlp.c_proj)
        gelu = layers.GELU(approximate="tanh")
        return [
            layers.Residual(norm(source.ln_1), attention),
            layers.Residual(norm(source.ln_2), up, gelu, down),
        ]

    with torch.device("meta"):  # starting weights would only be thrown away
        embedding, output = layers.Embedding(k, d), layers.Linear(d, k, bias=False)
        positions = layers.Positions(config.n_positions, d)
        blocks = [half for source in gpt.h for half in block(source)]
    output.weight = embedding.weight = gpt.wte.weight.detach()  # weight tying
    positions.weight = gpt.wpe.weight.detach()
    return sd.Sequential(embedding, positions, *blocks, norm(gpt.ln_f), output)


def sample(
    model: sd.Sequential, tokens: Tensor, count: int, context: int, seed: int
) -> Tensor:
    """Add `count` tokens to `(T,)` tokens, by top-k sampling with k = 40."""
    generator = torch.Generator().manual_seed(seed)
    for _ in range(count):
        logits, candidates = model.logits(tokens[None, -context:])[0, -1].topk(40)
        choice = torch.multinomial(sd.softmax(logits / 0.8), 1, generator=generator)
        tokens = torch.cat([tokens, candidates[choice]])
    return tokens


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default="A neural network learns by")
    parser.add_argument("--tokens", type=int, default=40, help="how many to add")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if not options.prompt:
        parser.error("the prompt is empty, so there is nothing to continue")

    published, tokenizer = download()
    model, context = from_published(published), published.config.n_positions
    prompt = torch.tensor(tokenizer.encode(options.prompt))
    tokens = sample(model, prompt, options.tokens, context, options.seed)
    print(tokenizer.decode(tokens.tolist()))


if __name__ == "__main__":
    main()
