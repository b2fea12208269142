"""Where each tensor of a Whisper or Llama checkpoint goes in CTranslate2."""

from ctranslate2.specs import (
    Activation,
    LayerSpec,
    TransformerDecoderModelSpec,
    WhisperSpec,
)

from checkpoint import Checkpoint
from errors import StartError
from hub import read_json


def whisper_spec(source: Checkpoint) -> WhisperSpec:
    config = source.config
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    for name, half in [
        ("model.encoder", spec.encoder),
        ("model.decoder", spec.decoder),
    ]:
        half.position_encodings.encodings = source[f"{name}.embed_positions.weight"]
        source.fill_norm(half.layer_norm, f"{name}.layer_norm")
        for index, layer in enumerate(half.layer):
            _fill_whisper_layer(source, layer, f"{name}.layers.{index}")
    source.fill(spec.encoder.conv1, "model.encoder.conv1")
    source.fill(spec.encoder.conv2, "model.encoder.conv2")
    source.fill(spec.decoder.embeddings, "model.decoder.embed_tokens")
    source.fill(spec.decoder.projection, "model.decoder.embed_tokens")

    generation = read_json(source.folder / "generation_config.json")
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.register_vocabulary(source.vocabulary())
    return spec


def _fill_whisper_layer(source: Checkpoint, layer: LayerSpec, name: str) -> None:
    _fill_self_attention(source, layer, name, output="out_proj")
    source.fill_norm(layer.self_attention.layer_norm, f"{name}.self_attn_layer_norm")
    if hasattr(layer, "attention"):
        cross = f"{name}.encoder_attn"
        query, key_value, output = layer.attention.linear
        source.fill(query, f"{cross}.q_proj")
        source.fill(key_value, f"{cross}.k_proj", f"{cross}.v_proj")
        source.fill(output, f"{cross}.out_proj")
        source.fill_norm(layer.attention.layer_norm, f"{cross}_layer_norm")
    source.fill(layer.ffn.linear_0, f"{name}.fc1")
    source.fill(layer.ffn.linear_1, f"{name}.fc2")
    source.fill_norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")


def llama_spec(source: Checkpoint) -> TransformerDecoderModelSpec:
    config = source.config
    rope = config.get("rope_parameters") or config
    if config.get("rope_scaling") or rope.get("rope_type", "default") != "default":
        raise StartError("Chat models with RoPE scaling are not supported.")
    spec = TransformerDecoderModelSpec.from_config(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        num_heads_kv=config.get("num_key_value_heads"),
        activation=Activation.SWISH,
        ffn_glu=True,
        rms_norm=True,
        rotary_dim=0,
        rotary_interleave=False,
        rotary_base=rope.get("rope_theta", 10_000),
    )
    decoder = spec.decoder
    decoder.scale_embeddings = False
    head = "lm_head" if "lm_head.weight" in source else "model.embed_tokens"
    source.fill(decoder.embeddings, "model.embed_tokens")
    source.fill(decoder.projection, head)
    source.fill_norm(decoder.layer_norm, "model.norm")
    for index, layer in enumerate(decoder.layer):
        name = f"model.layers.{index}"
        _fill_self_attention(source, layer, name, output="o_proj")
        source.fill_norm(layer.self_attention.layer_norm, f"{name}.input_layernorm")
        source.fill(layer.ffn.linear_0, f"{name}.mlp.gate_proj")
        source.fill(layer.ffn.linear_0_noact, f"{name}.mlp.up_proj")
        source.fill(layer.ffn.linear_1, f"{name}.mlp.down_proj")
        source.fill_norm(layer.ffn.layer_norm, f"{name}.post_attention_layernorm")

    vocabulary = source.vocabulary()
    spec.register_vocabulary(vocabulary)
    spec.config.layer_norm_epsilon = config["rms_norm_eps"]
    # CTranslate2 would add a token of its own, which the weights do not have.
    spec.config.unk_token = vocabulary[0]
    return spec


def _fill_self_attention(
    source: Checkpoint, layer: LayerSpec, name: str, output: str
) -> None:
    inputs, outputs = layer.self_attention.linear
    source.fill(inputs, *(f"{name}.self_attn.{part}_proj" for part in "qkv"))
    source.fill(outputs, f"{name}.self_attn.{output}")
